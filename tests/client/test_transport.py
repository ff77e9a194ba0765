"""Retries, and replies that aren't the service's, from a scripted server."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.service.client import Client, ClientError
from whatsit.service.client.client import _lines

BUSY = (503, {"Retry-After": "0"}, b'{"code": "busy", "detail": "Try again."}')
DONE = (201, {}, b'{"objects": []}')
HANG_UP = None


@pytest.fixture
def scripted():
    """Gives a client, the replies still to be sent, and the requests received."""
    replies, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            requests.append(
                (self.headers["Idempotency-Key"], self.rfile.read(int(self.headers["Content-Length"] or 0)))
            )
            if (reply := replies.pop(0)) is not HANG_UP:
                self.send_response(reply[0])
                for header in reply[1].items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply[2])

        do_GET = do_POST = reply

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with Client(f"http://127.0.0.1:{server.server_port}", "key") as client:
            yield client, replies, requests
        server.shutdown()


def test_an_upload_is_repeated_whole_under_one_key(scripted, tmp_path):
    client, replies, requests = scripted
    (tmp_path / "all.zip").write_bytes(b"content")
    replies += [BUSY, HANG_UP, DONE]
    assert client.user("ann").import_from(tmp_path / "all.zip", progress=lambda *_: None) == []
    assert len(requests) == 3 and len(set(requests)) == 1
    assert requests[0][0] and b"content" in requests[0][1]


def test_retries_end(scripted):
    client, replies, _ = scripted
    replies += [BUSY] * 3
    with pytest.raises(ClientError, match="Try again"):
        client.me()
    assert not replies


def test_a_token_is_not_made_twice(scripted):
    client, replies, requests = scripted
    replies += [HANG_UP, DONE]
    with pytest.raises(ClientError):
        client.user("ann").create_token()
    assert len(requests) == 1


@pytest.mark.parametrize("status", [200, 502])
def test_a_page_that_is_not_the_service_is_explained(scripted, status):
    client, replies, _ = scripted
    replies.append((status, {"Content-Type": "text/html"}, b"<h1>Hello</h1>"))
    with pytest.raises(ClientError, match="Check the address"):
        client.me()


def test_a_local_server_is_never_reached_through_a_proxy(scripted, monkeypatch):
    proxy, _, requests = scripted
    monkeypatch.setenv("http_proxy", proxy._transport.url)
    monkeypatch.setenv("no_proxy", "")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with Client(f"http://127.0.0.1:{closed.getsockname()[1]}", "key") as client:
            assert not client.ready()
            with pytest.raises(ClientError, match="whatsit serve"), client.user("ann").stream():
                pass
    assert not requests


@given(st.lists(st.text(st.sampled_from("a鍵\u2028\x85"), min_size=1)), st.integers(1, 9))
def test_lines_end_only_at_line_feeds(lines, size):
    body = "".join(f"{line}\n" for line in lines).encode()
    assert [line.decode() for line in _lines(body[at : at + size] for at in range(0, len(body), size))] == lines

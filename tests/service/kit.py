"""What the service's tests share."""

import http.client
import io
import json
import socket

import httpx2
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def refusal(response):
    """The status and code of what must be a problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    body = response.json()
    assert body["status"] == response.status_code
    assert body["detail"] and body["title"]
    return response.status_code, body["code"]


def names(server, user):
    return [kept["name"] for kept in server.objects(user)]


def ask(stream, picture):
    stream.send(picture if isinstance(picture, bytes) else picture.read_bytes())
    return json.loads(stream.recv(60))


def tell(stream, **message):
    stream.send(json.dumps(message))


def close_code(stream):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            stream.recv(60)
    return closed.value.rcvd and closed.value.rcvd.code


def encoded(image, kind, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.open(image)).save(file, kind, **options)
    return file.getvalue()


def raw_socket(server):
    return socket.create_connection(("127.0.0.1", server.settings["port"]), timeout=60)


def read_response(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return httpx2.Response(reply.status, headers=reply.getheaders(), content=reply.read())


class HeldUpload:
    """An upload that the server has let in, and whose body has not been sent."""

    def __init__(self, server, path, file, secret=None, field="files", **form):
        request = server.http.build_request("POST", path, data=form, files={field: file.read_bytes()})
        self.body = request.read()
        headers = dict(request.headers) | {"expect": "100-continue", "authorization": f"Bearer {secret or server.key}"}
        self.socket = raw_socket(server)
        head = f"POST {path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.socket.sendall(head.encode() + b"\r\n")
        assert self.socket.recv(1000).startswith(b"HTTP/1.1 100")

    def finish(self):
        self.socket.sendall(self.body)
        return read_response(self.socket)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

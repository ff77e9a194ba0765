import json
import socket
import time
from contextlib import ExitStack, suppress

import numpy as np
import psutil
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed

from tests.servers import Server, until
from tests.service.kit import HeldUpload, ask, bearer, close_code, encoded, names, raw_socket, read_response, refusal
from whatsit.service.errors import Invalid
from whatsit.service.library.catalog import Catalog, KeptExample, KeptObject
from whatsit.service.library.quotas import check_quotas
from whatsit.service.settings import Settings

ORIGIN = "https://app.example"


@pytest.fixture(scope="module")
def server(default_server):
    return default_server


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    counts = dict(files=2, objects=2, examples=2, user_examples=3, corrections=1, tokens=1, anonymous_sockets=2)  # noqa: C408
    slots = dict(streams=2, user_streams=1, uploads=2, user_uploads=1, user_requests=2, user_videos=1)  # noqa: C408
    limits = {f"max_{name}": limit for name, limit in (counts | slots).items()}
    others = {"max_upload_mb": 2, "max_frame_mb": 1, "cache_mb": 1, "allowed_origins": f"https://x.example, {ORIGIN}/"}
    with Server(tmp_path_factory.mktemp("small"), "default", sign_in_seconds=600, **limits, **others) as started:
        yield started


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("hasty"), "default", sign_in_seconds=1, idle_seconds=1, stall_seconds=2
    ) as started:
        yield started


@pytest.fixture
def idle(small):
    until(lambda: small.metric("whatsit_in_flight") == 0)


def test_what_a_user_may_keep(small, user, photos):
    objects, photo = f"/users/{user}/objects", photos["bag"][0]
    assert refusal(small.post(objects, photo, photo, photo, name="a")) == (413, "too_many_files")
    first = small.teach(user, "a", photo, photo)
    assert refusal(small.post(f"{objects}/{first['id']}/examples", photo)) == (422, "too_many_examples")
    assert refusal(small.post(objects, photo, photo, name="b")) == (422, "too_many_examples")
    small.teach(user, "b", photo)
    assert refusal(small.post(objects, photo, name="c")) == (422, "too_many_objects")
    assert small.post(f"/users/{user}/corrections", photo, field="file").status_code == 201
    assert refusal(small.post(f"/users/{user}/corrections", photo, field="file")) == (422, "too_many_corrections")
    small.token(user)
    assert refusal(small.http.post(f"/users/{user}/tokens")) == (422, "too_many_tokens")
    assert names(small, user) == ["a", "b"]


def test_someone_over_a_lowered_limit_can_shrink_but_not_grow():
    def catalog(count):
        example = KeptExample(width=1, height=1, size=600_000, box=None)
        return Catalog().with_objects(KeptObject(name="a", examples=(example,) * count))

    check_quotas(catalog(3), catalog(2), Settings(max_user_mb=1))
    with pytest.raises(Invalid, match="max_user_mb"):
        check_quotas(catalog(2), catalog(3), Settings(max_user_mb=1))


def test_a_body_is_bounded_whether_or_not_it_declares_its_size(small, idle, user):
    path = f"/users/{user}/objects"
    request = small.http.build_request("POST", path, data={"name": "a"}, files={"files": bytes(3_000_000)})
    headers = {"Content-Type": request.headers["content-type"]}
    assert refusal(small.http.post(path, content=request.read(), headers=headers)) == (413, "upload_too_large")
    assert refusal(small.http.post(f"{path}", content=iter([request.read()]), headers=headers)) == (
        413,
        "upload_too_large",
    )
    assert refusal(small.http.post(f"/users/{user}/tokens", json={"label": "x" * 70_000})) == (413, "upload_too_large")
    assert [file for file in psutil.Process(small.process.pid).open_files() if str(small.temporary) in file.path] == []


def test_one_user_cant_take_every_upload_or_request(small, idle, user, photos):
    photo = photos["bag"][0]
    with ExitStack() as stack:
        held = stack.enter_context(HeldUpload(small, f"/users/{user}/objects", photo, name="a"))
        response = small.post(f"/users/{user}/objects", photo, name="b")
        assert (refusal(response), response.headers["retry-after"]) == ((429, "too_many_uploads"), "1")
        stack.enter_context(HeldUpload(small, f"/users/{user}/recognize", photo, field="file"))
        assert refusal(small.http.get(f"/users/{user}/objects")) == (429, "too_many_requests")
        stack.enter_context(HeldUpload(small, f"/users/{user}-2/objects", photo, name="a"))
        response = small.post(f"/users/{user}-3/objects", photo, name="a")
        assert (refusal(response), response.headers["retry-after"]) == ((503, "overloaded"), "2")
        assert small.recognize(f"{user}-3", photo)["candidates"] == []
        assert held.finish().status_code == 201
    until(lambda: small.metric("whatsit_in_flight") == 0)


def test_a_video_whose_reader_leaves_gives_its_slot_back(small, idle, user, photos, data, video):
    small.teach(user, "bag", photos["bag"][0])
    path, long = f"/users/{user}/recognize", data / "media" / "h264-fragmented.mp4"
    with small.http.stream("POST", path, files={"file": long.read_bytes()}) as response:
        lines = response.iter_lines()
        assert json.loads(next(lines))["frame"] == 0
        assert refusal(small.post(path, video, field="file")) == (429, "too_many_videos")
    until(lambda: small.metric("whatsit_in_flight") == 0)


def test_one_user_cant_take_every_stream(small, idle, user, photos):
    def refused(id_):
        with small.socket(id_, additional_headers=bearer(small.key)) as stream:
            return close_code(stream), stream.close_reason.partition(":")[0]

    with small.stream(user) as first:
        assert refused(user) == (1013, "too_many_streams")
        with small.stream(f"{user}-2"):
            assert refused(f"{user}-3") == (1013, "overloaded")
        assert ask(first, photos["bag"][0])["type"] == "answer"
        with suppress(ConnectionClosed):
            first.send(bytes(2_000_001))
        assert close_code(first) in (1009, None)  # A reset may overtake the close frame.


def test_strangers_sockets_make_way_for_someone_who_signs_in(small, idle, user):
    with small.socket(user) as oldest, small.socket(user), small.socket(user) as newest:
        assert close_code(oldest) == 4408
        newest.send(json.dumps({"type": "auth", "token": small.key}))
        assert json.loads(newest.recv(60)) == {"type": "ready"}


def test_listed_origins_are_let_in(small, idle, user):
    asked = {
        "Origin": ORIGIN,
        "Access-Control-Request-Method": "PATCH",
        "Access-Control-Request-Headers": "authorization",
    }
    assert small.http.options(f"/users/{user}/objects/x", headers=asked | bearer("none")).status_code == 200
    refused = small.http.get("/me", headers={"Origin": ORIGIN} | bearer("wrong"))
    assert refused.headers["access-control-allow-origin"] == ORIGIN
    assert "access-control-allow-origin" not in small.http.get("/me", headers={"Origin": ORIGIN + ".org"}).headers
    with small.stream(user, origin=ORIGIN):
        pass


def test_the_cache_is_bounded_and_what_it_lets_go_is_read_again(serve, user, photos):
    small = serve("baseline", cache_mb=1)  # Under `default`, one object would be too large for this cache.
    small.teach(user, "bag", photos["bag"][0])
    for n in range(250):
        small.token(f"{user}-{n}")
        small.objects(f"{user}-{n}")
    assert 900_000 < small.metric("whatsit_cache_bytes") <= 1_000_000
    assert small.recognize(user, photos["bag"][0])["object"] == "bag"


def test_silent_and_slow_clients_are_dropped(hasty, user, photos):
    with ExitStack() as stack:
        silent, unfinished = (stack.enter_context(raw_socket(hasty)) for _ in range(2))
        unfinished.sendall(b"GET /healthz HTTP/1.1\r\nHost")
        anonymous, quiet = stack.enter_context(hasty.socket(user)), stack.enter_context(hasty.stream(user))
        trickle = stack.enter_context(HeldUpload(hasty, f"/users/{user}/objects", photos["bag"][0], name="a"))
        for byte in trickle.body[:12]:
            trickle.socket.sendall(bytes([byte]))
            time.sleep(0.25)
        assert refusal(read_response(trickle.socket)) == (408, "upload_too_slow")
        assert close_code(anonymous) == close_code(quiet) == 4408
        for connection in (silent, unfinished):
            with suppress(ConnectionResetError):
                assert connection.recv(1) == b""


def test_a_reply_that_nobody_reads_gives_its_slot_back(hasty, user):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (700, 700, 3), np.uint8))
    hasty.teach(user, "noise", *[encoded(noise, "JPEG", quality=95)] * 30)
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect(("127.0.0.1", hasty.settings["port"]))
        request = f"GET /users/{user}/export HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {hasty.key}\r\n\r\n"
        connection.sendall(request.encode())
        until(lambda: hasty.metric('whatsit_in_flight{kind="uploads"}') == 1)
        until(lambda: hasty.metric('whatsit_in_flight{kind="uploads"}') == 0)


def test_endless_headers_are_cut_off(server):
    with raw_socket(server) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * 50_000_000)


def test_a_stranger_cant_make_a_socket_buffer_megabytes(server, user):
    with server.socket(user) as stream:
        with suppress(ConnectionClosed):
            stream.send(bytes(15_000_000))
        assert close_code(stream) is None


def test_a_pixel_bomb_is_refused_and_a_large_photo_is_not(server, user, photos):
    bomb = encoded(Image.new("1", (20_000, 20_000)), "PNG")
    assert refusal(server.post(f"/users/{user}/objects", bomb, name="a")) == (413, "too_many_pixels")
    assert refusal(server.post(f"/users/{user}/recognize", bomb, field="file")) == (413, "too_many_pixels")
    large = encoded(Image.open(photos["bag"][0]).resize((8160, 6144), Image.Resampling.NEAREST), "JPEG")
    assert server.teach(user, "bag", large)["examples"][0]["width"] == 8160
    assert server.recognize(user, large)["object"] == "bag"

"""One user's files and size don't hurt the others, on the checkpoint that ships."""

import json
import time
from contextlib import ExitStack

import psutil
import pytest
from PIL import Image

from benchmarks.serving.crowd import copy_objects
from tests.servers import until
from tests.service.kit import ask, bearer, close_code, encoded


@pytest.fixture(scope="module")
def server(default_server):
    return default_server


def test_every_format_works_on_a_stream_and_only_plain_jpegs_are_decoded_by_the_server(serve, photos, data):
    server, photo = serve("default", decoders=1, decode_seconds=10), photos["bag"][0]
    server.teach("ann", "bag", photo)
    others = [encoded(photo, kind) for kind in ("PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")]
    others += [encoded(photo, "JPEG", progressive=True), encoded(Image.open(photo).convert("CMYK"), "JPEG")]
    with server.stream("ann") as stream:
        assert {ask(stream, frame)["candidates"][0]["name"] for frame in others} == {"bag"}
        assert ask(stream, data / "awkward/one-2GB-tile.tif")["code"] == "too_many_pixels"
        (worker,) = psutil.Process(server.process.pid).children()
        worker.suspend()
        assert ask(stream, photo)["type"] == "answer"
        assert ask(stream, data / "awkward/35mp-progressive.jpg")["code"] == "decoding_timed_out"


def test_an_export_that_was_zipped_again_in_a_folder_is_imported(server, user, data):
    assert server.post(f"/users/{user}/import", data / "awkward/export-in-a-top-folder.zip", field="file").json()[
        "objects"
    ]


def test_access_and_deletion_show_while_a_user_is_learnt_again_and_closed_sockets_go(serve, photos):
    server, photo = serve("default", max_user_streams=3, shutdown_seconds=20), photos["bag"][0]
    bag, token = server.teach("ann", "bag", photo), server.token("ann")
    with server.stream("ann", token["token"]) as stream:
        copy_objects(server, "ann", "ann", 900, features=False)  # Minutes of learning.
        until(lambda: server.metric("whatsit_reencoded_total"))
        assert ask(stream, photo)["candidates"][0]["name"] == "bag"
        for _ in range(6):
            with server.socket("ann", additional_headers=bearer(server.key)) as waiting, pytest.raises(TimeoutError):
                waiting.recv(0.3)
            until(lambda: server.metric('whatsit_in_flight{kind="streams"}') == 1)
        assert server.http.delete(f"/users/ann/objects/{bag['id']}").status_code == 204
        until(lambda: ask(stream, photo)["candidates"] == [])
        server.http.delete(f"/users/ann/tokens/{token['id']}")
        assert close_code(stream) == 4401

    def has_stopped():
        before = server.metric("whatsit_reencoded_total")
        time.sleep(3)
        return server.metric("whatsit_reencoded_total") == before

    until(has_stopped)
    assert server.metric("whatsit_reencoded_total") < 800
    with server.socket("ann", additional_headers=bearer(server.key)) as waiting:
        until(lambda: not has_stopped())
        assert server.stop() == 0 and close_code(waiting) == 1012


def test_a_user_larger_than_the_cache_is_held_once_counted_and_evicts_nobody(serve, photos):
    server = serve("default", cache_mb=2)
    for user in ("big", "small"):
        server.teach(user, "bag", photos["bag"][0])
    alone = server.metric("whatsit_cache_bytes") / 2
    copy_objects(server, "big", "big", 30)
    with ExitStack() as stack:
        sockets = [stack.enter_context(server.socket("big", additional_headers=bearer(server.key))) for _ in range(5)]
        assert [json.loads(socket.recv(60)) for socket in sockets] == [{"type": "ready"}] * 5
        assert 31 * alone * 0.8 < server.metric("whatsit_cache_bytes") < 32 * alone * 1.3
    server.http.delete("/users/big")
    until(lambda: server.metric("whatsit_cache_bytes") == pytest.approx(alone, rel=0.1))


def test_the_key_is_logged_only_when_it_is_made(serve):
    server = serve(api_key=None)
    server.stop()
    assert server.start().log.read_text().count(server.key) == 1
    assert server.http.get("/me").json()["operator"]

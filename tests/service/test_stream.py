import json
import time

import pytest
from PIL import Image

from tests.servers import until
from tests.service.kit import ask, close_code, encoded, tell


@pytest.fixture(scope="module")
def taught(default_server, photos):
    return {name: default_server.teach("streamer", name, paths[0])["id"] for name, paths in photos.items()}


@pytest.fixture
def stream(default_server, taught):
    with default_server.stream("streamer") as opened:
        yield opened


def test_a_client_that_waits_loses_nothing_and_bad_frames_dont_end_it(stream, photos):
    good = photos["bag"][0].read_bytes()
    bomb = encoded(Image.new("1", (9000, 9000)), "PNG")
    frames = [good, b"", b"junk", good[:200], bomb, good + bytes(8_000_000), encoded(photos["bag"][0], "WEBP"), good]
    replies = [ask(stream, frame) for frame in frames]
    assert [(reply["frame"], reply["dropped"]) for reply in replies] == [(n, 0) for n in range(len(frames))]
    assert [reply["type"] for reply in replies] == ["answer"] + ["error"] * 5 + ["answer"] * 2
    assert [reply["code"] for reply in replies[4:6]] == ["too_many_pixels", "frame_too_large"]
    assert replies[-1]["object"] == "bag"


def test_the_newest_frame_wins(stream, photos):
    frame = encoded(Image.open(photos["bag"][0]).resize((64, 64)), "JPEG")
    for _ in range(300):
        stream.send(frame)
    replies = [json.loads(stream.recv(60))]
    while replies[-1]["frame"] < 299:
        replies.append(json.loads(stream.recv(60)))
    assert len(replies) < 300
    assert len(replies) + sum(reply["dropped"] for reply in replies) == 300


@pytest.fixture
def whole_frames(server, user, photos):
    for name, paths in photos.items():
        server.teach(user, name, paths[0])
    with server.stream(user) as opened:
        yield opened


def test_a_reset_starts_afresh_and_a_still_scene_keeps_its_answer(stream, photos):
    first = [ask(stream, photos["bag"][1])["candidates"] for _ in range(70)]
    assert first[-1] == first[-2] != first[0] and first[-1][0]["present"]
    assert [ask(stream, photos["can"][0])["object"] for _ in range(12)][-1] == "can"
    tell(stream, type="reset")
    assert [ask(stream, photos["bag"][1])["candidates"] for _ in range(10)] == first[:10]


def test_the_baselines_window_is_eight_frames_and_a_reset_or_a_pause_empties_it(whole_frames, photos):
    stream = whole_frames

    def confidences(picture):
        return pytest.approx({c["name"]: c["confidence"] for c in ask(stream, picture)["candidates"]}, rel=1e-3, abs=0)

    can, bear = photos["can"][1], photos["bear"][1]
    alone = confidences(can).expected
    for empty in (
        lambda: tell(stream, type="reset"),
        lambda: time.sleep(2.1),
        lambda: [ask(stream, can) for _ in range(7)],
    ):
        ask(stream, bear)
        empty()
        assert confidences(can) == alone
    stream.send(bear.read_bytes())
    stream.recv(60)
    assert confidences(can) != alone


def test_configure(stream, taught, photos):
    def candidates():
        tell(stream, type="reset")  # So that the order is the same each time.
        return [candidate["name"] for candidate in ask(stream, photos["bag"][0])["candidates"]]

    *_, last = candidates()
    tell(stream, type="configure", top=2, find=taught[last])
    assert candidates() == ["bag", last]
    for bad, code in [
        ("{", "invalid_message"),
        ('{"type": "configure", "top": 0}', "invalid_message"),
        ('{"type": "configure", "top": 1, "find": "unknown"}', "object_not_found"),
    ]:
        stream.send(bad)
        assert json.loads(stream.recv(60)).items() >= {"type": "error", "frame": None, "code": code}.items()
    tell(stream, type="configure", top=3)
    assert (len(found := candidates()), found[-1]) == (3, last)
    tell(stream, type="configure", find=None)
    assert len(found := candidates()) == 3
    assert last not in found


def test_a_stream_follows_changes_on_another_replica(pair, user, photos):
    one, other = pair
    picture = photos["bag"][0]
    with other.stream(user) as stream:
        assert ask(stream, picture)["candidates"] == []
        bag = one.teach(user, "bag", picture)["id"]
        assert other.recognize(user, picture)["object"] == "bag"
        tell(stream, type="configure", find=bag)
        assert ask(stream, picture)["object"] == "bag"
        one.http.patch(f"/users/{user}/objects/{bag}", json={"name": "rucksack"})
        until(lambda: ask(stream, picture)["object"] == "rucksack")
        one.http.delete(f"/users/{user}/objects/{bag}")
        until(lambda: ask(stream, picture)["candidates"] == [])
        one.http.delete(f"/users/{user}")
        one.token(user)
        assert close_code(stream) == 4410

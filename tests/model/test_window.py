import threading
import time
import tracemalloc
from itertools import takewhile

import cv2
import numpy as np
import pytest

from whatsit.model.picture import shrink
from whatsit.model.process.cores import cores
from whatsit.model.query_image import QueryImage
from whatsit.model.regions import pipeline
from whatsit.model.similarity import logits


def stream(recognizer, memory, frames):
    watcher = recognizer.watch()
    return [watcher.see(memory, frame) for frame in frames]


def test_no_answer_depends_on_a_later_frame(recognizer, features, later):
    memory = recognizer.remember(features[recognizer])
    start = later["box"][:5]
    one, other = (stream(recognizer, memory, start + later[name][5:8]) for name in ("box", "cup"))
    assert one[:5] == other[:5]
    assert one[5] != other[5]


@pytest.mark.parametrize("before", [3, 4])
def test_a_baseline_answer_rests_on_at_most_seven_earlier_frames(baseline, features, later, before):
    memory = baseline.remember(features[baseline])
    one, other = (stream(baseline, memory, later[name][:before] + later["cup"][20:30]) for name in ("box", "cup"))
    assert one[before] != other[before]
    assert one[before + 7 :] == other[before + 7 :]


def test_a_slow_check_changes_no_answer(default, features, later, monkeypatch):
    memory, frames = default.remember(features[default]), later["cup"][:14]
    quick, check = stream(default, memory, frames), pipeline.check
    monkeypatch.setattr(pipeline, "check", lambda *given: time.sleep(1) or check(*given))
    assert stream(default, memory, frames) == quick
    delay = default.description.regions.stream.delay
    assert quick[delay].candidates[0].confidence != quick[delay - 1].candidates[0].confidence


def test_a_stream_that_is_reset_leaves_no_checks_in_the_queue(default, features, later, monkeypatch):
    memory, watcher, begun, go_on = default.remember(features[default]), default.watch(), [], threading.Event()
    monkeypatch.setattr(pipeline, "check", lambda *_: begun.append(go_on.wait(30)) or [])
    for _ in range(cores() + 6):
        watcher.see(memory, later["cup"][0])
        watcher.reset()
    go_on.set()
    default.pipeline._stream_checks.submit(time.sleep, 0.1).result()
    assert 0 < len(begun) <= cores()


def test_a_check_reads_the_whole_frame_and_no_other_frame_is_read_whole(default, features, later):
    memory, watcher, read = default.remember(features[default]), default.watch(), []
    for number, frame in enumerate(later["cup"][:14]):
        answer = watcher.see(memory, QueryImage(shrink(frame, 320), lambda n=number, f=frame: read.append(n) or f))
    assert (read, answer.best.id) == ([0], "cup")


def test_a_far_thing_leads_closer_and_is_then_confirmed(default, features, later):
    """A drawn box is so distinct that its first check can settle it, so it is blurred, and approached at two speeds."""
    memory, picture, led, hints = default.remember(features[default]), later["box"][0], [], []
    for steps in (50, 75):
        frames = []
        for scale in np.geomspace(0.07, 0.36, steps):
            zoom = cv2.getRotationMatrix2D((330, 130), 0, scale)
            frames.append(cv2.warpAffine(cv2.GaussianBlur(picture, (0, 0), 2.5 / scale), zoom, (640, 480)))
        answers = stream(default, memory, frames)
        boxes = [next(one for one in answer.candidates if one.id == "box") for answer in answers]
        assert not boxes[0].present and not boxes[0].possible and boxes[-1].present
        led.append(any(one.possible for one in takewhile(lambda one: not one.present, boxes)))
        hints += [one.hint for one in boxes if one.possible]
    assert any(led) and set(hints) == {"move_closer"}


@pytest.mark.parametrize("first", [0, 1])
def test_frames_that_were_prepared_ahead_give_the_same_answers(recognizer, features, later, first):
    memory, watcher, frames = recognizer.remember(features[recognizer]), recognizer.watch(), later["cup"][:10]
    shots = [watcher.prepare(frame, number) for number, frame in enumerate(frames, first)]
    assert [watcher.see(memory, query) for query in shots] == stream(recognizer, memory, frames)


def test_a_stream_keeps_the_cells_of_one_frame(default, features, later):
    memory, watcher = default.remember(features[default]), default.watch()
    tracemalloc.start()
    for frame in later["cup"][:16]:
        watcher.see(memory, frame)
    held = tracemalloc.get_traced_memory()[0]
    watcher.reset()
    held -= tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 400_000 < held < 900_000


def test_a_reset_stream_is_a_new_one(recognizer, features, later):
    memory, watcher = recognizer.remember(features[recognizer]), recognizer.watch()
    for frame in later["box"][:3]:
        watcher.see(memory, frame)
    watcher.reset()
    assert [watcher.see(memory, frame) for frame in later["cup"][:3]] == stream(recognizer, memory, later["cup"][:3])


def test_the_baseline_repeats_the_first_frame_and_encodes_each_once(features, baseline, later):
    from whatsit.model.recognizer import Recognizer

    passes = []
    counted = Recognizer("baseline", on_pass=lambda name, shape: passes.append((name, shape[0])))
    memory, frames = counted.remember(features[baseline]), [later["box"][0], later["cup"][0], later["cup"][9]]
    answer = stream(counted, memory, frames)[-1]
    assert passes == [("encoder", 1)] * 3
    first, second, third = map(counted.pipeline._encode, frames)
    scores = np.exp(logits(((6 * first + second + third) / 8)[None], memory.prototypes.adapted, counted.description))[0]
    expected = dict(zip(memory.ids, scores / scores.sum(), strict=True))
    assert {one.id: one.confidence for one in answer.candidates} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("lead", [8, 9])
def test_a_sweep_finds_within_four_frames_holds_on_and_lets_go_within_eight(default, features, later, wall, lead):
    answers = stream(default, default.remember(features[default]), [wall] * lead + later["cup"][:16] + [wall] * 10)
    names = [answer.best and answer.best.id for answer in answers]
    assert set(names[:lead]) == {None}
    assert set(names[lead + 3 : lead + 16]) == {"cup"}
    assert set(names[lead + 16 + 7 :]) == {None}


def test_the_box_follows_the_newest_frame(default, features, later):
    memory, picture = default.remember(features[default]), later["box"][0]
    answers = stream(default, memory, [np.roll(picture, -32 * step, 1) for step in range(7)])
    centres = [640 * (answer.best.box.x + answer.best.box.width / 2) for answer in answers]
    assert np.array(centres) + 32 * np.arange(7) == pytest.approx([centres[0]] * 7, abs=24)


@pytest.mark.parametrize("lead", [8, 9])
def test_an_object_that_is_being_let_go_is_not_pointed_at_elsewhere(default, real_features, real_later, queries, lead):
    table = queries("tabletop", "mustard-bottle")[0][0]
    answers = stream(default, default.remember(real_features[default]), real_later["cup"][:lead] + [table] * 8)
    place = answers[lead - 1].best.box
    assert all(place.holds_centre_of(answer.best.box) for answer in answers[lead:] if answer.best)
    assert answers[-1].best is None


def test_several_objects_stay_present_together(default, features, later):
    memory = default.remember(features[default])
    frames = [np.hstack(pair) for pair in zip(later["box"][:16], later["cup"][:16], strict=True)]
    for answer in stream(default, memory, frames)[3:]:
        sides = {one.id: one.box.x + one.box.width / 2 > 0.5 for one in answer.candidates if one.present}
        assert sides == {"box": False, "cup": True}

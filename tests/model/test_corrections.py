import cv2
import numpy as np
import pytest

from whatsit.model.box import Box
from whatsit.model.example import Correction, Example
from whatsit.model.media.recording import Recording
from whatsit.model.picture import shrink


def correction(recognizer, picture, object_id, box=None):
    return Correction(object_id, recognizer.learn_correction(Example(Recording.from_frames([picture]), box)))


def name(answer):
    return answer.best and answer.best.id


@pytest.mark.parametrize("meant", [None, "box"])
def test_a_correction_holds_for_its_picture_and_its_neighbours(recognizer, features, later, meant):
    frames = later["cup"]
    memory = recognizer.remember(features[recognizer], [correction(recognizer, frames[10], meant)])
    watcher = recognizer.watch()
    assert [name(recognizer.recognize(memory, frames[number])) for number in (10, 6, 14)] == [meant] * 3
    assert {name(watcher.see(memory, frame)) for frame in frames[6:15]} == {meant}
    assert name(recognizer.recognize(memory, later["box"][0])) == "box"


def test_the_later_of_two_corrections_holds(recognizer, features, later):
    picture = later["cup"][0]
    both = [correction(recognizer, picture, None), correction(recognizer, picture, "box")]
    said = [
        name(recognizer.recognize(recognizer.remember(features[recognizer], c), picture)) for c in (both, both[::-1])
    ]
    assert said == ["box", None]


def test_none_also_silences_what_was_only_possible(default, features, later):
    pictures = (cv2.resize(shrink(later["box"][0], side), (640, 480)) for side in range(16, 96, 4))
    plain = default.remember(features[default])
    picture = next(one for one in pictures if default.recognize(plain, one).candidates[0].possible)
    memory = default.remember(features[default], [correction(default, picture, None)])
    assert not any(one.possible or one.present for one in default.recognize(memory, picture).candidates)


def test_this_is_x_makes_a_missed_object_present_in_its_box(default, real_features, queries):
    picture, truth = queries("clutter", "teapot")[0]
    assert name(default.recognize(default.remember(real_features[default]), picture)) is None
    memory = default.remember(real_features[default], [correction(default, picture, "cup", truth["teapot"])])
    moved = np.ascontiguousarray(picture[8:, 12:])
    for best in (default.recognize(memory, picture).best, default.watch().see(memory, moved).best):
        assert best.id == "cup"
        assert truth["teapot"].holds_centre_of(best.box)


def test_none_said_of_a_table_does_not_hide_what_is_put_on_it(default, real_features, queries, real_later):
    table, _ = queries("clutter", "teapot")[0]
    memory = default.remember(real_features[default], [correction(default, table, None)])
    found = default.recognize(memory, real_later["box"][0]).best.box.grown(0.05)
    thing = real_later["box"][0][found.slices((480, 640))][::2, ::2]
    laid = table.copy()
    laid[20 : 20 + len(thing), 20 : 20 + thing.shape[1]] = thing
    best = default.recognize(memory, laid).best
    assert best.id == "box"
    assert Box(0, 0, 0.3, 0.3).holds_centre_of(best.box)

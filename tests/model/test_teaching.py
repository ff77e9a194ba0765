"""Teaching learns the thing, and not its surroundings or the hand that holds it."""

import numpy as np
import pytest

from whatsit.model.box import Box
from whatsit.model.example import Example
from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_recording
from whatsit.model.regions.teach.outline import box_of, outline
from whatsit.model.regions.teach.saliency import View, motion
from whatsit.model.regions.teach.segment import segment
from whatsit.model.tuning import Outline, Saliency


def patches(seed):
    return np.random.default_rng(seed).normal(size=(256, 65)).astype(np.float32)


def test_what_changes_before_a_fixed_camera_moves():
    views = np.array([patches(0)] * 4)
    for number, view in enumerate(views):
        view[100 + 20 * number : 110 + 20 * number] = patches(1)[:10]
    moving = motion(views, Saliency())
    assert [np.flatnonzero(one > 0.5).tolist() for one in moving] == [
        list(range(start, start + 10)) for start in (100, 120, 140, 160)
    ]


@pytest.mark.parametrize("seeds", [(0, 0, 0, 0), (0, 1, 2, 3), (0,)])
def test_a_still_scene_a_moving_camera_and_a_photo_give_no_cue(seeds):
    assert motion(np.array([patches(seed) for seed in seeds]), Saliency()) is None


def test_the_outline_moves_from_the_patches_to_the_colours():
    view, chances = np.full((256, 256, 3), (40, 90, 160), np.uint8), np.zeros((16, 16), np.float32)
    view[70:186, 70:186], chances[4:12, 4:12] = (220, 40, 40), 1
    found = box_of(outline(view, chances, None, 0.42, Outline()))
    assert found.iou(Box(70 / 256, 70 / 256, 116 / 256, 116 / 256)) > 0.92


@pytest.mark.parametrize(
    ("video", "reach"), [("can-in-hand", Box(0.33, 0.3, 0.3, 0.4)), ("toy-in-hand", Box(0.2, 0, 0.45, 0.6))]
)
def test_a_thing_that_a_hand_turns_is_learnt_without_the_arm_or_the_room(default, data, video, reach):
    views = [View(0, jpeg.decode(view), None) for view in read_recording(data / f"awkward/{video}.mp4").views]
    for mask in segment(views, default.pipeline.networks, default.pipeline.tuning)[0]:
        on = mask > 127
        assert 0.005 < on.mean() < 0.08
        assert on[reach.slices(on.shape)].sum() > 0.95 * on.sum()


def test_the_hand_that_holds_it_is_left_out(default, examples):
    box = default.learn(examples("things", "clock")).examples[0].box
    assert box.holds_centre_of(Box(0.41, 0.5, 0, 0))
    assert box.y + box.height < 0.7  # The wrist begins there.


def test_the_room_behind_a_turned_thing_is_not_taken_for_it(default, data):
    recording = read_recording(data / "awkward/toy-in-hand.mp4")
    memory = default.remember({"toy": default.learn([Example(recording)]).features})
    views = np.array([jpeg.decode(view) for view in recording.views])
    assert default.recognize(memory, views[1]).best
    assert default.recognize(memory, np.ascontiguousarray(views[1][:, : views.shape[2] * 3 // 10])).best is None

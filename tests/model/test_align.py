"""A check turns a thing upright, and sees it in the light that it was taught in."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.model.test_exposure import ROOM
from whatsit.model.box import Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.example import Example
from whatsit.model.exposure import WARMER, relightings, tint_of
from whatsit.model.media.recording import Recording
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import crop, framing, turned
from whatsit.model.regions.verify.check import check
from whatsit.model.regions.verify.evidence import COLUMN
from whatsit.model.regions.verify.look import look_at
from whatsit.model.tuning import Exposure, Light
from whatsit.service.commands.demo_pictures import keys

SIDE = 480
PLACE = Box(0.3, 0.3, 0.4, 0.4)


def rotated(picture, degrees):
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), degrees, 1)
    return cv2.warpAffine(picture, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)


def lit(picture, tint):
    return (picture * np.exp(WARMER * tint)).clip(0, 255).astype(np.uint8)


@given(st.integers(0, 7))
def test_a_turned_frame_shows_the_thing_upright(eighths):
    smooth = cv2.resize(ROOM[::80, ::80], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    box, lying = Box(0.25, 0.25, 0.5, 0.5), rotated(smooth, 45 * eighths)
    seen = crop(lying, turned(np.eye(2, 3) * SIDE, box, eighths / 2), Exposure(most_gain=1))
    assert np.abs(seen.astype(int) - crop(smooth, framing(box, smooth), Exposure(most_gain=1))).mean() < 2


def test_a_long_thing_on_its_side_is_framed_as_a_standing_one():
    frame = turned(np.eye(2, 3) * SIDE, Box(0.1, 0.4, 0.8, 0.2), 1)
    standing = framing(Box(0.4, 0.1, 0.2, 0.8), np.zeros((SIDE, SIDE, 3)))
    assert np.linalg.norm(frame[:, :2], axis=0) == pytest.approx(standing.diagonal())


@given(st.floats(0.15, 0.45), st.sampled_from([-1, 1]))
def test_another_lamps_tint_is_undone(size, sign):
    room = (0.8 * ROOM).astype(np.uint8)
    (change,) = relightings(lit(room, sign * size), tint_of(room, Light()), Light())
    assert cv2.norm(cv2.transform(lit(room, sign * size), change), room, cv2.NORM_INF) <= 4


def test_a_picture_in_the_taught_light_needs_no_change_and_a_white_one_is_not_made_black():
    assert relightings(ROOM, 0, Light()) == []
    white = np.full((9, 9, 3), 252, np.uint8)
    (change,) = relightings(white, 0, Light())
    assert cv2.transform(white, change).min() > 245


def on_a_table(thing):
    table = Image.new("RGBA", (SIDE, SIDE), (205, 205, 205))
    table.paste((15, 15, 15), (0, 0, SIDE, 20))
    table.alpha_composite(thing.resize((round(SIDE * PLACE.width),) * 2), (round(SIDE * PLACE.x),) * 2)
    return np.array(table.convert("RGB"))


KEYS = on_a_table(keys())


@pytest.fixture(scope="module")
def checked(default):
    """From a picture to the check of its middle, with some tuning changed. No keypoints help to align it."""
    taught = default.learn([Example(Recording.from_frames([KEYS]), PLACE)]).features
    prototypes = default.remember({"keys": taught}).prototypes

    def run(picture, **changes):
        tuning = Checkpoint.load("default").retuned(**changes).description.regions
        given = QueryImage(picture), prototypes, default.pipeline.networks, tuning
        return check(look_at([(PLACE, 0)], *given), *given, 0)[0]

    return run


def likeness(result):
    return result.evidence[0, COLUMN["verifier_pairs"]]


@pytest.mark.parametrize("degrees", [45, 135, 225, 310])
def test_a_slanted_thing_is_checked_upright_where_it_lies(checked, degrees):
    lying = rotated(KEYS, degrees)
    upright, as_it_lies = checked(lying), checked(lying, verification={"surely_upright": -1})
    assert upright.evidence[0, COLUMN["cosine"]] > as_it_lies.evidence[0, COLUMN["cosine"]] + 0.03
    assert likeness(upright) > 1.2 * likeness(as_it_lies)
    assert upright.box == as_it_lies.box


@pytest.mark.parametrize("picture", [lit(KEYS, 0.45), lit(KEYS, -0.3), KEYS // 2 + 90], ids=["lamp", "shade", "glare"])
def test_a_thing_in_other_light_is_checked_in_its_own(checked, picture):
    relit, as_lit = checked(picture), checked(picture, light={"gain": 1})
    assert (relit.evidence - as_lit.evidence)[0, [COLUMN["cosine"], COLUMN["colour"]]].min() > 0.01


def test_a_thing_that_is_seen_as_it_was_taught_is_left_alone(checked):
    untouched = checked(KEYS, light={"gain": 1}, verification={"surely_upright": -1})
    assert np.array_equal(checked(KEYS).evidence, untouched.evidence)

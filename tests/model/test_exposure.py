"""Brightening dim pictures, and dim parts of pictures."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.packs import examples, pack, photo
from whatsit.model.box import WHOLE, Box
from whatsit.model.exposure import exposed
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import GREY, crop, framing
from whatsit.model.regions.verify.evidence import COLUMN
from whatsit.model.tuning import Exposure

TUNING = Exposure()
ROOM = cv2.resize(np.random.default_rng(0).integers(0, 211, (24, 32, 3), np.uint8), (640, 480), interpolation=0)
ROOM[:40] = 210


def dimmed(picture, light):
    return (picture * np.asarray(light)).round().astype(np.uint8)


@given(st.floats(0.25, 0.6), st.floats(0.75, 1))
def test_a_dim_room_comes_back_as_it_was_under_white_light(light, blue):
    assert cv2.norm(exposed(dimmed(ROOM, np.multiply(light, (1, 1, blue))), TUNING), ROOM, cv2.NORM_INF) <= 6


def test_a_bright_picture_keeps_its_colours_and_a_dim_red_one_stays_red():
    red = np.full((50, 50, 3), (230, 40, 40), np.uint8)
    assert np.array_equal(exposed(red, TUNING), red)
    assert exposed(dimmed(red, 0.3), TUNING)[0, 0].tolist() == pytest.approx((210, 51, 51), abs=1)


@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 20))
def test_darkness_of_any_shape_is_not_made_into_daylight(height, width, level):
    picture = np.full((height, width, 3), level, np.uint8)
    assert np.array_equal(exposed(picture, TUNING), 5 * picture)


def test_a_thing_against_a_window_is_brightened_but_not_its_mask_or_what_lies_outside_the_picture():
    backlit = np.dstack([dimmed(ROOM, 0.3), np.full(ROOM.shape[:2], 100, np.uint8)])
    backlit[:, 500:, :3] = 255
    frame = framing(Box(0, 0, 0.4, 0.5), ROOM)
    seen = crop(backlit, frame, TUNING)
    assert cv2.norm(seen[..., :3], crop(ROOM, frame, TUNING), cv2.NORM_INF) <= 4
    assert seen[80, 80, 3] == 100 and seen[0, 0].tolist() == pytest.approx(GREY, abs=2)
    assert crop(backlit, framing(WHOLE, ROOM), TUNING)[40:120, 20:100, :3].max() < 70


def test_a_brightened_frame_is_brightened_in_full_too_and_is_still_called_dark():
    dark = dimmed(ROOM, 0.15)
    query = QueryImage(dark[::2, ::2], lambda: dark).exposed(TUNING)
    assert query.picture.max() == query.whole().picture.max() == 5 * dark.max()
    assert [one.code for one in query.advice] == ["too_dark"]


def test_a_dim_thing_scores_as_a_lit_one_in_a_photo_and_a_stream(default, features, later):
    pipeline, prototypes = default.pipeline, default.remember({"cup": features[default]["cup"]}).prototypes

    def cosines(frames):
        streamed = None
        for frame in frames:
            streamed = pipeline.follow(prototypes, QueryImage(frame), None, streamed)
        scenes = pipeline.observe(prototypes, QueryImage(frames[0]), None), streamed
        evidence = [pipeline.claims(prototypes, scene).evidence for scene in scenes]
        return np.array([one[:, 0, [COLUMN["whitened"], COLUMN["verifier_whitened"]]].max(0) for one in evidence])

    frames = later["cup"][:7]
    assert (cosines([dimmed(frame, 0.15) for frame in frames]) > cosines(frames) - 0.08).all()


def test_a_medicine_is_told_from_its_twin_in_a_dim_room(default):
    own, twin = pack("Warfarin", "1 mg tablets"), pack("Warfarin", "5 mg tablets")
    memory = default.remember({"own": default.learn(examples(own)).features})
    named = [default.recognize(memory, dimmed(photo(face)[0], 0.2)).best for face in (own, twin)]
    assert named[0].id == "own" and named[1] is None


def test_a_label_is_read_aloud_in_the_dark_with_a_warning(default):
    reading = default.read(dimmed(photo(pack("Warfarin", "1 mg tablets"), span=0.2)[0], 0.1))
    assert reading.text == ("Hollin", "Warfarin", "1 mg tablets")
    assert [one.code for one in reading.advice] == ["too_dark"]


@pytest.mark.parametrize("level", [2, 8, 30])
def test_brightened_noise_is_nothing(default, features, level):
    noise = np.random.default_rng(level).normal(level, 3, ROOM.shape).clip(0, 255).astype(np.uint8)
    answer = default.recognize(default.remember(features[default]), noise)
    assert not any(one.present or one.possible for one in answer.candidates)

import cv2
import numpy as np
import pytest

from whatsit.model.media import edges
from whatsit.model.media.edges import edge_count, keep_clips


def square(level, side=100):
    picture = np.zeros((224, 224, 3), np.uint8)
    picture[60 : 60 + side, 60 : 60 + side] = level
    return picture


EMPTY, FULL = square(0), square(255)


def test_edges_are_canny_100_200_on_blurred_grey_at_224(drawn):
    photo = cv2.resize(cv2.imread(drawn / "things/atlas/0.jpg", cv2.IMREAD_COLOR_RGB), (224, 224))
    blurred = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (5, 5), 0)
    assert edge_count(photo) == np.count_nonzero(cv2.Canny(blurred, 100, 200)) > 32
    assert edge_count(photo.repeat(2, 0).repeat(2, 1)) == edge_count(photo)


@pytest.mark.parametrize(("count", "kept"), [(32, [1]), (33, [0, 1])])
def test_a_frame_is_invalid_at_32_edge_pixels(monkeypatch, count, kept):
    monkeypatch.setattr(edges, "edge_count", lambda picture: count if picture is EMPTY else 1000)
    assert keep_clips([[EMPTY] * 8, [FULL] * 8]) == (kept, False)


def test_a_clip_goes_at_five_invalid_frames_of_eight():
    clips = [[EMPTY] * invalid + [FULL] * (8 - invalid) for invalid in range(9)]
    assert keep_clips(clips) == ([0, 1, 2, 3, 4], False)


def test_a_clip_of_one_frame_stands_or_falls_with_it():
    assert keep_clips([[EMPTY], [FULL]]) == ([1], False)
    assert keep_clips([[EMPTY]]) == ([0], True)


def test_a_plain_object_keeps_its_better_clips():
    assert keep_clips([[square(level)] * 8 for level in (0, 30, 5, 20)]) == ([1, 3], True)

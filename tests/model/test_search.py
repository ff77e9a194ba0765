"""The search, on heat maps that are drawn by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.box import Box
from whatsit.model.regions.search import Heat, Proposal, from_window, propose, window
from whatsit.model.tuning import PHOTO, STREAM, Search

TUNING = Search()


def heat(*blobs, objects=2):
    """A blob is an object, its likeness, and the row and column where its 4 by 4 cells begin, on a grid of 16 by 20."""
    cells = np.zeros((16, 20, objects), np.float32)
    for index, likeness, row, column in blobs:
        cells[row : row + 4, column : column + 4, index] = likeness
    return Heat.of(cells, np.array([np.eye(objects), np.zeros((objects, objects))], np.float32), TUNING)


@given(st.integers(0, 12), st.integers(0, 16))
def test_the_box_is_the_blob(row, column):
    (only,) = propose([heat((1, 0.8, row, column))], STREAM, TUNING, None)
    assert only.index == 1
    assert only.box.iou(Box(column / 20, row / 16, 4 / 20, 4 / 16)) > 0.75


def test_an_objects_second_peak_is_proposed_after_anothers_first():
    found = propose([heat((0, 0.8, 1, 1), (0, 0.65, 10, 14), (1, 0.6, 10, 1))], STREAM, TUNING, None)
    assert [(one.index, one.box.x > 0.5) for one in found] == [(0, False), (1, False), (0, True)]


def test_two_objects_that_peak_on_one_thing_give_one_proposal():
    assert [one.index for one in propose([heat((0, 0.6, 5, 5), (1, 0.7, 5, 5))], STREAM, TUNING, None)] == [1]


@pytest.mark.parametrize(("likeness", "first"), [(0.4, 1), (0.1, 0)])
def test_the_object_being_sought_leads_if_it_is_at_all_likely(likeness, first):
    assert propose([heat((0, 0.9, 1, 1), (1, likeness, 10, 10))], STREAM, TUNING, 1)[0].index == first


@given(*[st.floats(0, 0.9)] * 2, st.floats(0.02, 0.15))
def test_a_small_thing_anywhere_is_proposed_from_some_corner_within_twelve_frames(x, y, side):
    thing, found = Box.between(x, y, x + side, y + side), []
    for corner in filter(None, (window(frame, STREAM) for frame in range(12))):
        edges = np.subtract([(thing.x, thing.y), (thing.x + thing.width, thing.y + thing.height)], (corner.x, corner.y))
        found += from_window([Proposal(0, 1, Box.between(*edges.ravel() / corner.width))], corner)
    assert max(one.box.iou(thing) for one in found) == pytest.approx(1)


def test_a_thing_that_a_corner_cuts_is_not_proposed_from_it_and_a_photo_has_no_corners():
    cut, at_the_edge = Proposal(0, 1, Box(0.8, 0.4, 0.2, 0.2)), Proposal(1, 1, Box(0, 0.4, 0.2, 0.2))
    assert [one.index for one in from_window([cut, at_the_edge], Box(0, 0, 0.6, 0.6))] == [1]
    assert window(1, PHOTO) is None


def test_a_turned_likeness_counts_for_a_little_less():
    prototypes = np.array([[[1, 0]], [[0, 1]]], np.float32)
    maps = Heat.of(np.array([[[0.6, 0], [0, 0.6]]], np.float32), prototypes, TUNING).maps
    assert maps[0, 0].tolist() == pytest.approx([0.6, 0.6 - TUNING.turned_penalty])

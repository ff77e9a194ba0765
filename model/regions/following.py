"""A stream's share of the work for one frame.

Every second frame is searched, and its best place looked at. The frames between follow the camera's movement, and
spend their time on the print and on the other places, in turn.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from model.box import WHOLE
from model.picture import Floats, Picture, shrink
from model.regions.observing import SMALL, Frame, Observation, examine, match_prints
from model.regions.prototypes import RegionPrototypes
from model.regions.search import Heat, claimants, distinct, propose

PROMISING = 0.36
OTHER_PLACES = 4
WORTH_READING = 0.4
"""The cosine of a look from which the next frame checks the print there."""


@dataclass(frozen=True)
class Trail:
    """What a stream keeps from frame to frame. A photo is a trail of one."""

    window: tuple[Observation, ...]
    """Oldest first."""
    cells: Floats
    """Of the last search."""
    grey: Picture
    count: int = 1


def is_searched(number: int, length: int) -> bool:
    return number % 2 == 0 or length == 1


def follow(
    trail: Trail | None, frame: Frame, prototypes: RegionPrototypes, area: int, find: int | None, length: int
) -> Trail:
    """`length` is the window's."""
    if trail and not is_searched(trail.count, length):
        seen, cells = _between(frame, prototypes, trail), trail.cells
    else:
        cells = frame.cells(area) if frame.shot.features is None else frame.shot.features
        heat = Heat.of(cells, prototypes.search)
        proposals = propose([heat], 6, find)
        seen = examine(frame, prototypes, heat, proposals, proposals[:1], {}, 0)
    window, count = (trail.window, trail.count) if trail else ((), 0)
    return Trail((*window, seen)[-length:], cells, frame.shot.grey, count + 1)


def _between(frame: Frame, prototypes: RegionPrototypes, trail: Trail) -> Observation:
    searched, turn = trail.window[-1], trail.count // 2
    shift = _movement(trail.grey, frame.shot.grey)
    proposals = [replace(proposal, box=proposal.box.moved(*shift)) for proposal in searched.proposals]
    best, *others = distinct(proposals)
    others = sorted((one for one in others[:OTHER_PLACES] if one.peak > PROMISING), key=lambda one: one.index)
    first, matches = 3 * turn // 2, {}
    places = list(dict.fromkeys(others[(first + step) % len(others)] for step in range(1 + turn % 2) if others))
    if turn % 2 == 0 and searched.evidence["cosine"].max() > WORTH_READING:
        region, side = (best.box.grown(0.2), 192) if best.box.side < SMALL else (WHOLE, 320)
        matches = match_prints(frame.keypoints(region, side), prototypes, claimants(best, proposals))
    seen = examine(frame, prototypes, searched.heat, proposals, places or [best], matches, 1)
    return replace(seen, before=searched, shift=shift)


def _movement(before: Picture, after: Picture) -> tuple[float, float]:
    """How far the scene moved across and down, in fractions of the frame."""
    if before.shape != after.shape or min(before.shape) < 32:
        return 0, 0
    first, second = (shrink(grey, 160).astype(np.float32) for grey in (before, after))
    (across, down), sureness = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F))
    return (across / first.shape[1], down / first.shape[0]) if sureness > 0.1 else (0, 0)

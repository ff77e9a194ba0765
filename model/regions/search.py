"""Where in a picture each object is most likely to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self, cast

import cv2
import numpy as np

from model.box import Box
from model.picture import Floats

TURNED_PENALTY = 0.05
"""Things mostly stand as they were taught."""
FINENESS = 4
PROMISING = 0.3
"""The peak under which a place is looked at only if little else is."""
LEVELS = (0.7, 0.58)
"""Of its peak, where a box ends: tight in the fine search, to part neighbours, and loose in the coarse one."""


@dataclass(frozen=True)
class Heat:
    """How much each cell is like each object."""

    maps: Floats
    """(objects, rows, columns)."""
    smoothed: Floats
    peaks: Floats
    """(objects,)."""

    @classmethod
    def of(cls, cells: Floats, prototypes: Floats) -> Self:
        """(rows, columns, width), and (2, objects, width) upright and turned."""
        rows, columns, width = cells.shape
        upright, turned = (prototypes.reshape(-1, width) @ cells.reshape(-1, width).T).reshape(2, -1, rows, columns)
        maps = np.maximum(upright, turned - TURNED_PENALTY)
        smoothed = _blur(rows) @ maps @ _blur(columns).T
        return cls(maps, smoothed, smoothed.max((1, 2)))

    def box(self, index: int, level: float = LEVELS[0]) -> Box:
        """Around the cells that join the peak and reach `level` of it."""
        smoothed = self.smoothed[index]
        y, x = (FINENESS * place + FINENESS // 2 for place in divmod(int(smoothed.argmax()), smoothed.shape[1]))
        above = (cv2.resize(self.maps[index], None, fx=FINENESS, fy=FINENESS) > level * self.peaks[index]).view(
            np.uint8
        )
        above[y - 2 : y + 2, x - 2 : x + 2] = 1
        left, top, width, height = cv2.floodFill(above, None, (x, y), 2)[3]
        rows, columns = above.shape
        return Box.between(left / columns, top / rows, (left + width) / columns, (top + height) / rows)


@dataclass(frozen=True)
class Proposal:
    index: int
    peak: float
    box: Box


def propose(heats: Sequence[Heat], most: int, find: int | None) -> list[Proposal]:
    """Best first, except that the object being sought leads if it is at all promising."""
    peaks = np.array([heat.peaks for heat in heats])
    merit = peaks + ((np.arange(peaks.shape[1]) == find) & (peaks > PROMISING))
    order = zip(*np.unravel_index(np.argsort(-merit, None)[:most], peaks.shape), strict=True)
    return [Proposal(int(i), float(peaks[scale, i]), heats[scale].box(i, LEVELS[scale])) for scale, i in order]


def distinct(proposals: Sequence[Proposal]) -> list[Proposal]:
    places: list[Proposal] = []
    for proposal in proposals:
        if all(proposal.box.iou(place.box) < 0.6 for place in places):
            places.append(proposal)
    return places


def claimants(place: Proposal, proposals: Sequence[Proposal]) -> list[int]:
    return list(dict.fromkeys(one.index for one in proposals if one.box.iou(place.box) > 0.3))[:4]


@cache
def _blur(length: int) -> Floats:
    weights = np.exp(-((np.arange(length)[:, None] - np.arange(length)) ** 2) / (2 * 0.8**2))
    return cast(Floats, (weights / weights.sum(1, keepdims=True)).astype(np.float32))

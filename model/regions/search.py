"""Search: compare every cell of a picture with every object, and propose a box around each peak."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self, cast

import cv2
import numpy as np

from whatsit.model.box import Box
from whatsit.model.picture import Floats
from whatsit.model.tuning import Budget, Search

FINENESS = 4
"""A box's edges lie on a grid this many times finer than the cells."""
CORNERS = (0, 1), (1, 0), (1, 1), (0, 0)


@dataclass(frozen=True)
class Heat:
    """How much each cell is like each object."""

    maps: Floats
    """(objects, rows, columns)."""
    smoothed: Floats

    @classmethod
    def of(cls, cells: Floats, prototypes: Floats, tuning: Search) -> Self:
        """(rows, columns, width), and (2, objects, width) upright and turned."""
        rows, columns, width = cells.shape
        upright, turned = (prototypes.reshape(-1, width) @ cells.reshape(-1, width).T).reshape(2, -1, rows, columns)
        maps = np.maximum(upright, turned - tuning.turned_penalty)
        return cls(maps, _blur(rows, tuning.blur) @ maps @ _blur(columns, tuning.blur).T)

    @property
    def peaks(self) -> Floats:
        return self.smoothed.max((1, 2))

    def box(self, index: int, level: float, tuning: Search) -> Box:
        """A box whose centre is not on the thing has taken in a neighbour, and would point between the two."""
        smoothed = self.smoothed[index]
        for step in tuning.tighter:
            box = self._around_peak(index, level + step)
            if smoothed[box.centre_cell(smoothed.shape)] >= tuning.centre * smoothed.max():
                break
        return box

    def _around_peak(self, index: int, level: float) -> Box:
        """Around the cells that join the object's peak and reach `level` of it."""
        smoothed = self.smoothed[index]
        y, x = (FINENESS * place + FINENESS // 2 for place in divmod(int(smoothed.argmax()), smoothed.shape[1]))
        above = (cv2.resize(self.maps[index], None, fx=FINENESS, fy=FINENESS) > level * smoothed.max()).view(np.uint8)
        above[y - 2 : y + 2, x - 2 : x + 2] = 1
        left, top, width, height = cv2.floodFill(above, None, (x, y), 2)[3]
        rows, columns = above.shape
        return Box.between(left / columns, top / rows, (left + width) / columns, (top + height) / rows)


@dataclass(frozen=True)
class Proposal:
    index: int
    """The object whose peak it is."""
    peak: float
    box: Box


def propose(heats: Sequence[Heat], budget: Budget, tuning: Search, find: int | None) -> list[Proposal]:
    """Distinct boxes, best first, from the heat at each scale. The object being sought leads."""
    left = [Heat(heat.maps, heat.smoothed.copy()) for heat in heats]
    peaks = np.array([heat.peaks for heat in left])
    favour = np.tile(np.arange(peaks.shape[1]) == find, (len(heats), 1)).astype(np.float32)
    proposals: list[Proposal] = []
    for _ in range(budget.proposals):
        merit = np.where(peaks >= budget.least_peak, peaks + favour + 2, peaks)
        scale, index = map(int, np.unravel_index(merit.argmax(), merit.shape))
        peak, heat = float(peaks[scale, index]), left[scale]
        if proposals and peak < budget.least_peak:
            break
        box = heat.box(index, budget.scales[scale].box_level, tuning)
        if all(box.iou(other.box) < tuning.same_box for other in proposals):
            proposals.append(Proposal(index, peak, box))
        rows, columns = box.slices(heat.maps.shape[1:])
        heat.smoothed[index, max(rows.start - 1, 0) : rows.stop + 1, max(columns.start - 1, 0) : columns.stop + 1] = -1
        peaks[scale, index] = heat.smoothed[index].max()
        favour[scale, index] = min(favour[scale, index], 0) - tuning.repeat_penalty
    return proposals


def window(frame: int, budget: Budget) -> Box | None:
    """The corner that this frame searches more finely, if any. Small things are too few cells in the whole picture."""
    turn, step = divmod(frame, budget.search_every)
    if step != 1 or budget.window == 1:
        return None
    x, y = np.multiply(CORNERS[turn % len(CORNERS)], 1 - budget.window).tolist()
    return Box(x, y, budget.window, budget.window)


def from_window(proposals: Sequence[Proposal], window: Box) -> list[Proposal]:
    """In the whole picture. A thing that the window cuts is left to another window, or to the whole search."""
    placed = (replace(one, box=one.box.within(window)) for one in proposals)
    return [one for one in placed if (around := one.box.grown(0.05)).shared_area(window) > 0.999 * around.area]


@cache
def _blur(length: int, spread: float) -> Floats:
    weights = np.exp(-((np.arange(length)[:, None] - np.arange(length)) ** 2) / (2 * spread**2))
    return cast(Floats, (weights / weights.sum(1, keepdims=True)).astype(np.float32))

"""Where in a picture each object is most likely to be."""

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

    def box(self, index: int, level: float = 0.7) -> Box:
        """Around the cells that join the peak and reach `level` of it."""
        smoothed = self.smoothed[index]
        y, x = (FINENESS * place + FINENESS // 2 for place in divmod(int(smoothed.argmax()), smoothed.shape[1]))
        above = (cv2.resize(self.maps[index], None, fx=FINENESS, fy=FINENESS) > level * self.peaks[index]).view(
            np.uint8
        )
        above[y - 2 : y + 2, x - 2 : x + 2] = 1
        left, top, width, height = cv2.floodFill(above, None, (x, y), 2)[3]  # type: ignore[call-overload]
        rows, columns = above.shape
        return Box.between(left / columns, top / rows, (left + width) / columns, (top + height) / rows)


@cache
def _blur(length: int) -> Floats:
    weights = np.exp(-((np.arange(length)[:, None] - np.arange(length)) ** 2) / (2 * 0.8**2))
    return cast(Floats, (weights / weights.sum(1, keepdims=True)).astype(np.float32))

"""A picture to be answered, and whether it is too dark or too blurred to trust."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property

import cv2
import numpy as np

from whatsit.model import advice
from whatsit.model.advice import Advice
from whatsit.model.exposure import exposed
from whatsit.model.picture import Floats, Picture, shrink
from whatsit.model.tuning import Exposure

SIDE = 320
DARK = 40
"""A picture is too dark when all but its brightest hundredth lies below this level, of 255."""
BLURRED = 0.2
"""Of `focus`. The labelled sets' photos have 0.32 or more, and about 0.14 once smeared by a 25th of their width."""


class QueryImage:
    def __init__(self, picture: Picture, read_whole: Callable[[], Picture] | None = None) -> None:
        """If `picture` was decoded at a reduced size, `read_whole` decodes it in full. Few frames need that."""
        self.picture = picture
        self._read_whole = read_whole
        self.grey = np.asarray(cv2.cvtColor(shrink(picture, SIDE), cv2.COLOR_RGB2GRAY), np.uint8)
        self.features: Sequence[Floats] | None = None
        """The part of its work that is the same for every user, once that is done."""
        self._exposed: QueryImage | None = None

    def whole(self) -> QueryImage:
        return QueryImage(self._read_whole()) if self._read_whole else self

    def exposed(self, tuning: Exposure) -> QueryImage:
        """Brightened, once. Its advice and its grey picture stay those of what the camera gave."""
        if self._exposed is None:
            other, read_whole = copy(self), self._read_whole
            other.picture = exposed(self.picture, tuning)
            other._read_whole = (lambda: exposed(read_whole(), tuning)) if read_whole else None
            self._exposed = other
        return self._exposed

    def relit(self, change: Floats) -> QueryImage:
        """With one of `relightings` made to its picture as it is now."""
        other = copy(self)
        other.picture, other._read_whole = np.asarray(cv2.transform(self.picture, change), np.uint8), None
        return other

    @cached_property
    def focus(self) -> float:
        """The steepest step between neighbours as a share of the steepest over 8 pixels, in the worst direction.

        An edge in focus is nearly as steep over one pixel as over eight, whatever its contrast and however few edges
        there are, so a plain object on a plain table doesn't count as blurred.
        """
        grey, (height, width) = self.grey, self.grey.shape
        if min(height, width) <= 24:
            return 1.0
        inner, ratios = grey[10:-10, 10:-10], []  # The margin also leaves out the black line that some cameras write.
        for down, across in ((1, 0), (0, 1), (1, 1), (1, -1)):
            corners = [(10 + step * down, 10 + step * across) for step in (1, 8)]
            shifted = (grey[y : y + height - 20, x : x + width - 20] for y, x in corners)
            near, far = (cv2.norm(inner, other, cv2.NORM_INF) for other in shifted)
            ratios.append(near / far if far > 30 else 1.0)
        return min(ratios)

    @property
    def advice(self) -> tuple[Advice, ...]:
        if np.count_nonzero(self.grey >= DARK) < self.grey.size / 100:
            return (advice.FRAME_DARK,)
        return (advice.FRAME_BLURRED,) if self.focus < BLURRED else ()


def recording_advice(views: Sequence[Picture]) -> tuple[Advice, ...]:
    """A fault counts when most views have it."""
    faults = [fault.code for view in views for fault in QueryImage(view).advice]
    return tuple(fault for fault in (advice.DARK, advice.BLURRED) if 2 * faults.count(fault.code) > len(views))

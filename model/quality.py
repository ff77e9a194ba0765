"""Whether a picture is too dark or too blurred to trust."""

from collections.abc import Sequence

import cv2
import numpy as np

from model import advice
from model.advice import Advice
from model.picture import Picture, shrink

SIDE = 320
DARK = 40
"""A picture is too dark when all but its brightest hundredth lies below this level, of 255."""
BLURRED = 0.23
"""The least `focus`: under that of the labelled sets' photos, and over that of the same smeared by a 25th of their
width."""


def focus(grey: Picture) -> float:
    """The steepest step between neighbours as a share of the steepest over 8 pixels, in the worst direction.

    An edge in focus is nearly as steep over one pixel as over eight, whatever its contrast and however few edges there
    are, so a plain object on a plain table doesn't count as blurred.
    """
    if min(grey.shape) <= 24:
        return 1.0
    height, width = grey.shape
    inner, ratios = grey[10:-10, 10:-10], []  # The margin also leaves out the black line that some cameras write.
    for down, across in ((1, 0), (0, 1), (1, 1), (1, -1)):
        corners = [(10 + step * down, 10 + step * across) for step in (1, 8)]
        near, far = (cv2.norm(inner, grey[y : y + height - 20, x : x + width - 20], cv2.NORM_INF) for y, x in corners)
        ratios.append(near / far if far > 30 else 1.0)
    return min(ratios)


def frame_advice(picture: Picture) -> tuple[Advice, ...]:
    grey = np.asarray(cv2.cvtColor(shrink(picture, SIDE), cv2.COLOR_RGB2GRAY), np.uint8)
    if np.count_nonzero(grey >= DARK) < grey.size / 100:
        return (advice.FRAME_DARK,)
    return (advice.FRAME_BLURRED,) if focus(grey) < BLURRED else ()


def recording_advice(views: Sequence[Picture]) -> tuple[Advice, ...]:
    """A fault counts when most views have it."""
    faults = [fault.code for view in views for fault in frame_advice(view)]
    return tuple(fault for fault in (advice.DARK, advice.BLURRED) if 2 * faults.count(fault.code) > len(views))

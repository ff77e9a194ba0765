"""Whether a picture is too dark or too blurred to trust."""

from typing import cast

import cv2
import numpy as np

from model.picture import Picture, shrink

SIDE = 256
DARK = 40
"""A picture is too dark when all but its brightest hundredth lies below this level, of 255."""
BLURRED = 0.09
"""The least `sharpness`. Set on sharp photos of several sources against the same photos smeared by a 25th of their
width."""


def small_grey(picture: Picture) -> Picture:
    return cast(Picture, cv2.cvtColor(shrink(picture, SIDE), cv2.COLOR_RGB2GRAY))


def is_dark(grey: Picture) -> bool:
    return bool(np.count_nonzero(grey >= DARK) < grey.size / 100)


def sharpness(grey: Picture) -> float:
    """The steepest step between neighbours as a share of the steepest over 8 pixels, in the worse direction.

    An edge in focus is as steep over one pixel as over eight, whatever its contrast and however few edges there are,
    so a plain object on a plain table doesn't count as blurred.
    """
    if min(grey.shape) <= 16:
        return 1.0
    ratios = []
    for near, far in (
        ((grey[1:], grey[:-1]), (grey[8:], grey[:-8])),
        ((grey[:, 1:], grey[:, :-1]), (grey[:, 8:], grey[:, :-8])),
    ):
        contrast = cv2.norm(*far, cv2.NORM_INF)
        ratios.append(cv2.norm(*near, cv2.NORM_INF) / contrast if contrast > 30 else 1.0)
    return min(ratios)


def is_blurred(grey: Picture) -> bool:
    return sharpness(grey) < BLURRED

"""A picture in memory, and its resizing."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""(height, width, 3), RGB, upright."""

Floats = NDArray[np.floating[Any]]


def resize(picture: Picture, width: int, height: int) -> Picture:
    """Resize without aliasing. Halving is OpenCV's fast case of area averaging, so it does most of the work."""
    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
        even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = cast(Picture, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if picture.shape[:2] == (height, width):
        return picture
    steep = picture.shape[1] > 2 * width or picture.shape[0] > 2 * height
    interpolation = cv2.INTER_AREA if steep else cv2.INTER_LINEAR
    return cast(Picture, cv2.resize(picture, (width, height), interpolation=interpolation))


def shrink(picture: Picture, longest_side: int) -> Picture:
    """Keep the aspect ratio, and never enlarge."""
    height, width = picture.shape[:2]
    scale = longest_side / max(height, width)
    if scale >= 1:
        return picture
    return resize(picture, max(1, round(width * scale)), max(1, round(height * scale)))

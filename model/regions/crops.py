"""Cutting a region out at the size that the networks see it."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import CROP_SIDE
from whatsit.model.exposure import gain_for, highlights
from whatsit.model.picture import Floats, Picture, resize
from whatsit.model.tuning import Exposure

STRIDE = 16
CROP_CELLS = CROP_SIDE // STRIDE
MARGIN = 1.15
GREY = (124, 116, 104, 0)
"""ImageNet's mean, which the backbone takes for nothing."""

_offsets = (np.arange(CROP_CELLS) + 0.5) / CROP_CELLS - 0.5
CENTRED = np.exp(-(_offsets[:, None] ** 2 + _offsets**2) / (2 * 0.28**2)).ravel().astype(np.float32)


def framed_size(extent: Floats) -> Floats:
    """The width and height that a crop covers around a thing of this extent.

    A long thing is stretched part of the way to a square: it gets more cells, and keeps some of its shape.
    """
    return cast(Floats, np.maximum(extent, np.sqrt(extent * np.sqrt(extent.prod()))) * MARGIN)


def framing(box: Box, picture: Picture) -> Floats:
    """The (2, 3) affine map from the crop's unit square to the picture's pixels."""
    size = np.array(picture.shape[1::-1])
    extent = framed_size(np.maximum(size * (box.width, box.height), 1))
    centre = size * (box.x + box.width / 2, box.y + box.height / 2)
    return np.column_stack([np.diag(extent), centre - extent / 2]).astype(np.float32)


def turned(frame: Floats, box: Box, quarters: float) -> Floats:
    """A framing of `box`, which is in fractions of `frame`, in which a thing that lies turned by so much is upright.

    Turns are anticlockwise. How long a thing is can't be told from its box unless they are whole quarters.
    """
    lengths = np.linalg.norm(frame[:, :2], axis=0)
    extent = np.maximum(lengths * (box.width, box.height), 1)
    extent = np.full(2, extent.max()) if quarters % 1 else np.roll(extent, int(quarters))
    cos, sin = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
    axes = frame[:, :2] / lengths @ np.array([[cos, sin], [-sin, cos]]) * framed_size(extent)
    return np.column_stack([axes, frame @ (*box.centre, 1) - axes.sum(1) / 2]).astype(np.float32)


def crop(picture: Picture, frame: Floats, exposure: Exposure) -> Picture:
    """What lies in `frame`, as a square of `CROP_SIDE` pixels. A thing in the shade is brightened."""
    covered = uncrop(WHOLE, frame, picture.shape[1::-1]).slices(picture.shape)
    gains = np.array([gain_for(highlights(picture[covered], exposure), exposure)] * 3 + [1])
    side = CROP_SIDE
    # Warping doesn't average, so it may not shrink by much.
    while side < 8 * CROP_SIDE and side * 1.5 < np.abs(frame[:, :2]).max():
        side *= 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(picture, frame / (side, side, 1), (side, side), flags=flags, borderValue=GREY / gains)
    return cast(Picture, cv2.multiply(resize(cast(Picture, warped), CROP_SIDE, CROP_SIDE), gains))


def uncrop(box: Box, frame: Floats, size: Sequence[int]) -> Box:
    """From fractions of the crop to fractions of a picture whose width and height are `size`."""
    corners = np.array([(x, y, 1) for x in (box.x, box.x + box.width) for y in (box.y, box.y + box.height)])
    points = corners @ frame.T / size
    return Box.between(*points.min(0), *points.max(0))


def fit(picture: Picture, area: int) -> Picture:
    """About `area` pixels, shaped like the picture, in whole cells of the backbone's last map."""
    height, width = picture.shape[:2]
    scale = min((area / (height * width)) ** 0.5, 1.5)
    columns, rows = (min(max(2, round(side * scale / 32)), 32) for side in (width, height))
    return resize(picture, 32 * columns, 32 * rows)


def coverage(mask: Picture) -> Floats:
    """The share of each cell that a mask of 0 to 255 covers, flattened."""
    cells = cv2.resize(mask, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
    return cells.ravel().astype(np.float32) / 255


def pooling(inside: Floats) -> Floats:
    """The weight of each cell of a crop, (..., cells), from how surely it is on the object."""
    weights = (inside + 0.03) * CENTRED
    return cast(Floats, weights / weights.sum(-1, keepdims=True))

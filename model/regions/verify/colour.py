"""Colour, which the backbone was trained to discount, and which often is all that tells two belongings apart."""

from typing import cast

import numpy as np

from whatsit.model.picture import Floats, Picture, resize
from whatsit.model.regions.crops import CENTRED, CROP_CELLS

BINS = 8
BINS_A_UNIT = (9, 9, 1.5)
"""Of the two numbers of chroma, and of the log of brightness."""
NOISE = 12
"""Levels. Near black, colour is noise."""
SIDE = 4 * CROP_CELLS
_CELL_OF_PIXEL = np.arange(CROP_CELLS**2).reshape(CROP_CELLS, -1).repeat(4, 0).repeat(4, 1).ravel()
_BLEED = (np.eye(BINS) + 0.35 * (np.eye(BINS, k=1) + np.eye(BINS, k=-1))).astype(np.float32)
_BLEED_TWICE = np.kron(_BLEED, _BLEED)


def chroma(pixels: Picture) -> Floats:
    """(n, 3) -> (n, 2): red against green, and yellow against blue, whatever the brightness."""
    lifted = pixels.astype(np.float32) + NOISE
    return lifted @ np.array([[1, 0.5], [-1, 0.5], [0, -1]], np.float32) / lifted.sum(1, keepdims=True)


def palette(crop: Picture, inside: Floats) -> Floats:
    """The root of a histogram of chroma and relative brightness, over the cells that are `inside`. It has length 1."""
    pixels = resize(crop, SIDE, SIDE).reshape(-1, 3)
    weights = ((inside**2 + 1e-4) * CENTRED)[_CELL_OF_PIXEL]
    brightness = np.log(pixels.sum(1, dtype=np.float32) + 3 * NOISE)
    values = np.column_stack([chroma(pixels), brightness - np.average(brightness, weights=weights)])
    bins = (values * BINS_A_UNIT + (BINS - 1) / 2).round().clip(0, BINS - 1) @ (BINS**2, BINS, 1)
    counts = np.bincount(bins.astype(np.intp), weights, BINS**3).astype(np.float32)
    smoothed = (_BLEED @ counts.reshape(BINS, BINS**2) @ _BLEED_TWICE).ravel()
    return cast(Floats, np.sqrt(smoothed / smoothed.sum()))

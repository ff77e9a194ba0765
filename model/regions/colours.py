"""Colour, which the backbone was trained to discount, and which often is all that tells two belongings apart."""

from typing import cast

import numpy as np

from model.picture import Floats, Picture, resize
from model.regions.crops import LOOK_CELLS

BINS = 8
SIDE = 4 * LOOK_CELLS
_CELL_OF_PIXEL = np.arange(LOOK_CELLS**2).reshape(LOOK_CELLS, -1).repeat(4, 0).repeat(4, 1).ravel()
_BLEED = (np.eye(BINS) + 0.35 * (np.eye(BINS, k=1) + np.eye(BINS, k=-1))).astype(np.float32)
_BLEED_TWICE = np.kron(_BLEED, _BLEED)


def chroma(pixels: Picture) -> Floats:
    """(n, 3) -> (n, 2): red against green, and yellow against blue, whatever the brightness."""
    lifted = pixels.astype(np.float32) + 12  # Near black, colour is noise.
    return cast(Floats, lifted @ np.array([[1, 0.5], [-1, 0.5], [0, -1]], np.float32) / lifted.sum(1, keepdims=True))


def palettes(look: Picture, weights: Floats) -> Floats:
    """For each row of cell weights, the root of a histogram of chroma and relative brightness. It has length 1."""
    pixels = resize(look, SIDE, SIDE).reshape(-1, 3)
    brightness = np.log(pixels.sum(1, dtype=np.float32) + 36)
    hue_bins = (9 * chroma(pixels) + 3.5).round().clip(0, BINS - 1) @ (BINS**2, BINS)
    spread = weights[:, _CELL_OF_PIXEL]
    relative = brightness - (spread @ brightness / spread.sum(1))[:, None]
    bins = hue_bins + (1.5 * relative + 3.5).round().clip(0, BINS - 1) + BINS**3 * np.arange(len(weights))[:, None]
    counts = np.bincount(bins.ravel().astype(np.intp), spread.ravel(), BINS**3 * len(weights)).astype(np.float32)
    smoothed = (_BLEED @ counts.reshape(-1, BINS, BINS**2) @ _BLEED_TWICE).reshape(len(weights), -1)
    return cast(Floats, np.sqrt(smoothed / smoothed.sum(1, keepdims=True)))

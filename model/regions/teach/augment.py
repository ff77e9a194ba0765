"""A cut-out object on a made-up ground: people teach close up on one table, and search from afar anywhere."""

from functools import cache
from typing import cast

import cv2
import numpy as np

from whatsit.model.compositing import paste
from whatsit.model.picture import Floats, Picture, shrink
from whatsit.model.regions.crops import coverage

WIDTH, HEIGHT = 384, 256
PLACES = ((112, 128, 208), (288, 72, 128), (270, 200, 88), (350, 215, 56))
"""x, y and longest side of each copy."""
GROUNDS = 8


@cache
def _ground(number: int) -> Picture:
    draw = np.random.default_rng(number)
    ground = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
    for nearness in np.linspace(1, 0, 60):
        colour = (draw.uniform(30, 225) + draw.normal(0, 22, 3)).clip(0, 255).tolist()
        centre, size = draw.uniform(0, (WIDTH, HEIGHT)), (20 + 220 * nearness**3) * draw.uniform(0.3, 1, 2)
        corners = cv2.boxPoints((tuple(centre), tuple(size), draw.uniform(0, 180)))
        cv2.fillConvexPoly(ground, corners.astype(np.int32), colour)
    return cast(Picture, cv2.GaussianBlur(ground, (0, 0), 1.5))


def on_ground(cut_out: Picture, number: int) -> Picture:
    """`cut_out` is (height, width, 4), and no larger than the ground."""
    ground = _ground(number % GROUNDS)[: cut_out.shape[0], : cut_out.shape[1]].copy()
    paste(ground, cut_out)
    return ground


def at_several_sizes(cut_out: Picture, number: int) -> tuple[Picture, Floats]:
    """One picture of all the copies, and each copy's share of each cell."""
    canvas, shares = _ground(number % GROUNDS).copy(), []
    for (x, y, side), angle in zip(PLACES, np.random.default_rng(number).uniform(-15, 15, len(PLACES)), strict=True):
        copy = shrink(cut_out, side)
        middle = copy.shape[1] / 2, copy.shape[0] / 2
        placing = cv2.getRotationMatrix2D(middle, angle, side / max(copy.shape[:2]))
        placing[:, 2] += np.subtract((x, y), middle)
        layer = cast(Picture, cv2.warpAffine(copy, placing, (WIDTH, HEIGHT)))
        paste(canvas, layer)
        shares.append(coverage(layer[..., 3].copy()))
    return canvas, np.array(shares)

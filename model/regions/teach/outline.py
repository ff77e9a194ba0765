"""From coarse patches to a mask whose edges lie where the colours change."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from whatsit.model.box import WHOLE, Box
from whatsit.model.picture import Floats, Picture, shrink
from whatsit.model.tuning import Outline

SIDE = 128
LEVELS = 16
_BLEED = np.eye(LEVELS) + 0.15 * (np.eye(LEVELS, k=1) + np.eye(LEVELS, k=-1))


def outline(view: Picture, chances: Floats, box: Box | None, threshold: float, tuning: Outline) -> Picture:
    """A small mask of 0 or 255 that is never empty. `chances` is (rows, columns), and a box is the user's own."""
    small = shrink(view, SIDE)
    height, width = small.shape[:2]
    prior = cv2.resize(chances, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    bins = (cv2.GaussianBlur(small, (0, 0), 0.6) // (256 // LEVELS)).astype(np.intp) @ (LEVELS**2, LEVELS, 1)
    prior *= ~_plain_ground(small, prior > threshold, tuning)
    inside = prior > threshold
    belief = tuning.prior_weight * (np.minimum(prior, 2 * threshold) - threshold)
    for _ in range(tuning.rounds):
        depth, distance = (cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, 3) for part in (inside, ~inside))
        figure = _histogram(bins, np.minimum(depth / max(tuning.core * depth.max(), 1), 1) ** 2 * prior)
        ground = _histogram(bins, ~inside * np.exp(-distance / tuning.ground_reach) * (1 - prior))
        colour = np.log((figure + 5e-4) / (ground + 5e-4)).clip(*tuning.colour_odds)[bins]
        moved = (cv2.GaussianBlur(belief + tuning.colour_weight * colour, (0, 0), 1) > 0) & (prior > threshold / 5)
        inside = moved if moved.any() else inside
    filled, mask = _filled(inside), np.zeros((height, width), np.uint8)
    allowed = (box or WHOLE).slices((height, width))
    found = np.count_nonzero(filled[allowed]) > (filled[allowed].size / 4 if box else 4)
    mask[allowed] = filled[allowed] if found else 255
    return mask


def box_of(mask: Picture) -> Box:
    x, y, width, height = cv2.boundingRect((mask > 127).view(np.uint8))
    rows, columns = mask.shape
    return Box.between(x / columns, y / rows, (x + width) / columns, (y + height) / rows)


def _filled(inside: NDArray[np.bool_]) -> Picture:
    """Without holes, cracks or specks."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    closed = cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_CLOSE, disc)
    contours = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas, filled = [cv2.contourArea(contour) for contour in contours], np.zeros(inside.shape, np.uint8)
    cv2.drawContours(filled, [c for c, a in zip(contours, areas, strict=True) if 4 * a >= max(areas)], -1, 255, -1)
    return filled


def _plain_ground(picture: Picture, inside: NDArray[np.bool_], tuning: Outline) -> NDArray[np.bool_]:
    """Smooth areas that lie mostly outside. On a plain table, the patches around an object take on its features."""
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(-1)
    labels = cv2.connectedComponents((steps < tuning.plain_step).view(np.uint8), connectivity=4)[1].astype(int)
    areas, within = np.bincount(labels.ravel()), np.bincount(labels.ravel(), inside.ravel())
    large, inner = tuning.plain_ground
    ground = (labels > 0) & ((within < inner * areas) & (areas > large * labels.size))[labels]
    return np.asarray(ground & ((inside & ~ground).sum() > 0.04 * inside.sum()))


def _histogram(bins: NDArray[np.intp], weights: Floats) -> Floats:
    counts = np.bincount(bins.ravel(), weights.ravel(), LEVELS**3).reshape((LEVELS,) * 3) / (weights.sum() + 1e-9)
    return cast(Floats, (_BLEED @ (_BLEED @ counts @ _BLEED).reshape(LEVELS, -1)).ravel())

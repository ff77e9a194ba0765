"""Mending poor light, in which the networks score lower. Someone who is blind may not have turned on a lamp."""

from typing import cast

import cv2
import numpy as np

from whatsit.model.picture import Floats, Picture
from whatsit.model.tuning import Exposure, Light

SAMPLES = 64
"""Along each side of a picture, about. Their levels stand for all its pixels'."""
CLIPPED = 250
"""A pixel that reaches this level has lost its colour."""
WARMER = np.array([0.38, 0, -0.62])
"""The log of the change in red, green and blue for one unit of tint, along the line from daylight to a lamp's light."""


def highlights(picture: Picture, tuning: Exposure) -> Floats:
    """(3,): the level that the brightest parts reach, in red, green and blue."""
    levels = _sampled(picture)
    rank = int(tuning.highlight * (len(levels) - 1))
    return np.asarray(np.partition(levels, rank, 0)[rank].clip(1), np.float32)


def gain_for(levels: Floats, tuning: Exposure) -> float:
    return float(np.clip(tuning.level / levels.max(), 1, tuning.most_gain))


def exposed(picture: Picture, tuning: Exposure) -> Picture:
    """A picture that is bright enough is left alone. In a dim one, the highlights are also taken to be white."""
    levels = highlights(picture, tuning)
    if (gain := gain_for(levels, tuning)) == 1:
        return picture
    balance = np.minimum(levels.max() / levels, tuning.most_tint) ** np.interp(gain, (1, tuning.dim), (0, 1))
    return cast(Picture, cv2.transform(picture, np.diag(gain * balance)))


def tint_of(picture: Picture, tuning: Light) -> float:
    """The log of red over blue in the highlights. It is about 0 in white light, and higher under a lamp."""
    levels = _sampled(picture)
    unclipped = levels[levels.max(1) < CLIPPED]
    red, _, blue = np.quantile(unclipped, tuning.highlight, 0) + 1 if len(unclipped) else np.ones(3)
    return float(np.log(red / blue))


def relightings(picture: Picture, taught_tint: float, tuning: Light) -> list[Floats]:
    """Changes that may undo a veil of glare or another lamp's colour. Each is a (3, 4) affine map of the levels."""
    changes, (least, most) = [], tuning.veil
    if (black := np.quantile(_sampled(picture).min(1), tuning.shadow)) > least:
        veil = min(black, most) - tuning.black
        changes.append(np.column_stack([np.eye(3), np.full(3, -veil)]) * 255 / (255 - veil))
    tint, (least, most) = taught_tint - tint_of(picture, tuning), tuning.tint
    if abs(tint) > least:
        changes.append(np.eye(3, 4) * np.exp(WARMER * np.clip(tint, -most, most))[:, None])
    return changes


def _sampled(picture: Picture) -> Picture:
    """(pixels, 3)."""
    down, across = (-(-side // SAMPLES) for side in picture.shape[:2])
    return picture[::down, ::across, :3].reshape(-1, 3)

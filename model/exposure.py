"""Brightening dim pictures, which the networks score lower. Someone who is blind may not have turned on a light."""

from typing import cast

import cv2
import numpy as np

from whatsit.model.picture import Floats, Picture
from whatsit.model.tuning import Exposure

SAMPLES = 64
"""Along each side of a picture, about. Their levels stand for all its pixels'."""


def highlights(picture: Picture, tuning: Exposure) -> Floats:
    """(3,): the level that the brightest parts reach, in red, green and blue."""
    down, across = (-(-side // SAMPLES) for side in picture.shape[:2])
    levels = picture[::down, ::across, :3].reshape(-1, 3)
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

"""Whether a camera has shown the same for so long that its frames have nothing left to tell."""

import cv2
import numpy as np

from whatsit.model.picture import Picture, shrink
from whatsit.model.tuning import Tracking

SIDE = 160


class Stillness:
    def __init__(self, settled: int, level: int = Tracking().still_level) -> None:
        """A scene is still once no pixel has changed by more than `level`, for `settled` frames."""
        self.frame = -1
        self._settled, self._level = settled, level
        self._changed = 0
        self._picture: Picture = np.zeros((0, 0), np.uint8)
        self._sought: object = None

    def see(self, grey: Picture, sought: object = None) -> bool:
        """A frame is compared with the last that changed, so a slow drift adds up. A new `sought` is a change too."""
        self.frame += 1
        small = shrink(grey, SIDE)
        comparable = small.shape == self._picture.shape and sought == self._sought
        if not comparable or cv2.norm(small, self._picture, cv2.NORM_INF) > self._level:
            self._changed, self._picture, self._sought = self.frame, small, sought
        return self.frame - self._changed >= self._settled

"""The edge filter of Gu et al. (2022), and two plainer measures of what a frame shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from whatsit.model.picture import Picture, resize

SIDE = 224
FEW_EDGES = 32
BLANK_RANGE = 10  # Grey levels. Sensor noise behind a covered lens averages out to less.


def edge_count(picture: Picture) -> int:
    grey = cv2.cvtColor(resize(picture, SIDE, SIDE), cv2.COLOR_RGB2GRAY)
    return int(np.count_nonzero(cv2.Canny(cv2.GaussianBlur(grey, (5, 5), 0), 100, 200)))


def keep_clips(clips: Sequence[Sequence[Picture]]) -> tuple[list[int], bool]:
    """The indices of the clips in which at least half of the frames show edges, and whether there was none.

    A plain object can lose every clip. It is then learnt from the better half of them.
    """
    counts = [[edge_count(frame) for frame in clip] for clip in clips]
    kept = [index for index, clip in enumerate(counts) if 2 * sum(count <= FEW_EDGES for count in clip) <= len(clip)]
    if kept or not clips:
        return kept, False

    def merit(index: int) -> tuple[float, float]:
        return float(np.mean(counts[index])), float(np.mean([contrast(frame) for frame in clips[index]]))

    ranked = sorted(range(len(clips)), key=merit, reverse=True)
    return sorted(ranked[: (len(clips) + 1) // 2]), True


def sharpness(picture: Picture) -> float:
    """The variance of the Laplacian. It compares frames of one scene at one size."""
    laplacian = cv2.Laplacian(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.CV_16S)
    return float(cv2.meanStdDev(laplacian)[1][0, 0]) ** 2


def contrast(picture: Picture) -> int:
    """The widest range of any colour channel, once noise is averaged away."""
    return max(int(np.ptp(channel)) for channel in cv2.split(resize(picture, SIDE // 4, SIDE // 4)))


def is_blank(picture: Picture) -> bool:
    return contrast(picture) <= BLANK_RANGE

"""FLITE (Consul, Ramjee and Xu): which support clips get gradients, and which pixels are seen."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from whatsit.training.clips.settings import Choice
from whatsit.training.data.loading import Clips
from whatsit.training.lite import random_subset


def chooser(clips: Clips, choice: Choice, count: int) -> Callable[[], Tensor]:
    """Gives the indices of `count` clips: a fresh draw at each call, or always the first by FLITE's measure."""
    if choice == "random":
        return lambda: random_subset(len(clips), count)
    if choice in ("most_blur", "least_blur"):
        grey = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in clips.frames)
        by_frame = torch.tensor([float(cv2.Laplacian(frame, cv2.CV_32F).var()) for frame in grey])
    else:
        by_frame = torch.from_numpy(np.prod(clips.boxes[:, 2:], axis=1))
    measure = by_frame[clips.index].nanmean(1) * (1 if choice in ("most_blur", "smallest_box") else -1)
    # Clips without any box come last, and ties are not left to favour the episode's first object.
    shuffled = torch.randperm(len(clips))
    chosen = shuffled[measure[shuffled].nan_to_num(torch.inf).argsort(stable=True)[:count]]
    return lambda: chosen


def mask_outside(frames: Tensor, boxes: Tensor) -> Tensor:
    """Forced attention: zero what lies outside each box of normalised (n, 3, size, size). No box leaves all in view."""
    centres = (torch.arange(frames.shape[-1], device=frames.device) + 0.5) / frames.shape[-1]
    start, end = boxes[:, :2, None], (boxes[:, :2] + boxes[:, 2:])[..., None]
    across, down = ((centres < start) | (centres > end)).unbind(1)  # Each (n, size), and never true of NaN.
    return frames * ~(across[:, None, None, :] | down[:, None, :, None])

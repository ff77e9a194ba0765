"""Pasting cut-outs, for teaching an object at other sizes and for making training scenes."""

import cv2
import numpy as np

from whatsit.model.picture import Picture


def paste(canvas: Picture, cut_out: Picture, x: int = 0, y: int = 0) -> None:
    """`cut_out` is (height, width, 4), with alpha last. What falls outside the canvas is left out."""
    target = canvas[max(y, 0) : max(y + cut_out.shape[0], 0), max(x, 0) : max(x + cut_out.shape[1], 0)]
    if target.size:
        source = cut_out[max(-y, 0) :, max(-x, 0) :][: target.shape[0], : target.shape[1]]
        alpha = source[..., 3].astype(np.float32) / 255
        target[:] = cv2.blendLinear(cv2.cvtColor(source, cv2.COLOR_RGBA2RGB), target, alpha, 1 - alpha)

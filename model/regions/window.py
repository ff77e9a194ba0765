"""Pooling the evidence of a stream's last frames. The numbers were set on simulated sweeps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from model.box import Box
from model.regions.evidence import FROM_KEYPOINTS, KINDS, Evidence
from model.regions.observing import Observation

IN_VIEW = 0.77
"""Of an object's highest search peak in the window, and of its highest cosine."""
GONE_AFTER = 3


class Window:
    """A stream's last observations, oldest first."""

    def __init__(self, frames: Sequence[Observation]) -> None:
        # A first frame that borrowed its search rests on one that has left the window.
        self._frames = frames[1:] if frames[0].before else frames
        self._in_view = _in_view(self._frames)

    def locate(self, index: int) -> Box:
        """The newest frame's box, or the one from where the object was last seen while it is being let go."""
        recent = zip(reversed(self._frames), self._in_view[::-1, index], strict=True)
        return next((seen for seen, in_view in recent if in_view), self._frames[-1]).locate(index)

    def pool(self) -> Evidence:
        """Each object's evidence from the better half of the frames in which it was in view and looked at.

        Frames from before it came into view don't hold it back, a blurred one doesn't lose it, and it is let go once
        three frames running have missed it.
        """
        window, in_view = self._frames, self._in_view
        if len(window) == 1:
            return window[0].evidence
        evidence = np.array([seen.evidence.view(np.float32) for seen in window]).reshape(len(window), -1, len(KINDS))
        cosine, printed = (evidence[..., list(KINDS).index(kind)] for kind in ("cosine", "print"))
        usable = in_view & np.array([seen.looked for seen in window])
        usable[-1] |= ~usable.any(0)
        rank = np.argsort(np.argsort(np.where(usable, -cosine, np.inf), 0), 0)
        better = (2 * rank < usable.sum(0))[..., None]
        pooled = ((evidence * better).sum(0) / better.sum(0)).astype(np.float32)
        records: Evidence = pooled.view(window[0].evidence.dtype)[:, 0]
        for kind in FROM_KEYPOINTS:  # Only some frames check the print.
            clearest = np.where(in_view | usable, printed, -1).argmax(0)
            records[kind] = evidence[clearest, np.arange(len(records)), list(KINDS).index(kind)]
        return records


def _in_view(window: Sequence[Observation]) -> NDArray[np.bool_]:
    """(frames, objects)."""
    peaks = np.array([seen.heat.peaks for seen in window])
    cosines = np.array([seen.evidence["cosine"] for seen in window])
    in_view = peaks >= IN_VIEW * peaks.max(0)
    for number, seen in enumerate(window):
        unlooked = in_view[number - 1] if seen.before else True
        in_view[number] &= np.where(seen.looked, cosines[number] >= IN_VIEW * cosines.max(0), unlooked)
    return np.asarray(in_view & in_view[-GONE_AFTER:].any(0))

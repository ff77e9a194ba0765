"""From frame files to one array of bytes.

Each distinct frame is decoded once, straight into its place, by calls that release the GIL. So threads load in parallel
and nothing is copied between processes. Frames stay bytes until a batch of them reaches the device.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast, overload

import cv2
import numpy as np
from numpy.typing import NDArray

from whatsit.model.picture import Floats, Picture, resize
from whatsit.training.data.catalogue import Indices, Video
from whatsit.training.errors import DataError

_RGB = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
# The grey flags are the bare reductions; the colour ones would also ask for BGR.
_REDUCTIONS = {8: cv2.IMREAD_REDUCED_GRAYSCALE_8, 4: cv2.IMREAD_REDUCED_GRAYSCALE_4, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2}


@dataclass(frozen=True)
class Clip:
    video: Video
    frames: Sequence[int]
    label: int


@dataclass(frozen=True)
class Clips:
    """A support set or a query set."""

    frames: NDArray[np.uint8]
    """(distinct frames, size, size, 3). A photo, or the padding of a short clip, is held once."""
    boxes: Floats
    """(distinct frames, 4)"""
    index: Indices
    """(clips, clip length), into `frames`."""
    labels: Indices
    """(clips,)"""

    def __len__(self) -> int:
        return len(self.labels)


def decode(path: str, flags: int = _RGB) -> Picture:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - this runs for every frame
            data = file.read()
    except OSError as error:
        raise DataError("bad_frame", f"{path} can't be read: {error.strerror}.") from None
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    if picture is None:
        raise DataError("bad_frame", f"{path} is damaged or is no picture. Replace or remove it.")
    return cast(Picture, picture)


def load_clips(clips: Sequence[Clip], size: int, length: int) -> Clips:
    places: dict[tuple[Video, int], int] = {}
    index = np.empty((len(clips), length), np.int64)
    for row, clip in zip(index, clips, strict=True):
        row[:] = [places.setdefault((clip.video, frame), len(places)) for frame in clip.frames]
    frames = np.empty((len(places), size, size, 3), np.uint8)
    boxes = np.empty((len(places), 4), np.float32)
    flags: dict[Video, int] = {}
    for (video, frame), place in places.items():
        picture = decode(video.path(frame), flags.get(video, _RGB))
        if video not in flags:  # Its first frame says how far the others can be reduced while they are decoded.
            flags[video] = _RGB | _reduction(picture, size)
        frames[place] = resize(picture, size, size)
        boxes[place] = video.boxes[frame]
    return Clips(frames, boxes, index, np.array([clip.label for clip in clips], np.int64))


def _reduction(picture: Picture, size: int) -> int:
    return next((flag for factor, flag in _REDUCTIONS.items() if min(picture.shape[:2]) >= factor * size), 0)


class Frames(Sequence[Picture]):
    """A video's frames at their own size, read when asked for."""

    def __init__(self, video: Video) -> None:
        self._video = video

    def __len__(self) -> int:
        return len(self._video)

    @overload
    def __getitem__(self, index: int) -> Picture: ...
    @overload
    def __getitem__(self, index: slice) -> Frames: ...
    def __getitem__(self, index: int | slice) -> Picture | Frames:
        return Frames(self._video.take(index)) if isinstance(index, slice) else decode(self._video.path(index))

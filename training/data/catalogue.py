"""What a data set holds, whatever its layout: users, their objects, and videos as folders of frames."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whatsit.model.box import Box
from whatsit.model.picture import Floats

Indices = NDArray[np.int64]


def frame_name(video: str, number: int) -> str:
    return f"{video}-{number:05d}.jpg"


@dataclass(frozen=True, eq=False)
class Video:
    """A photo is a video of one frame. Arrays, not lists of paths, because ORBIT has 2.7 million frames."""

    name: str
    folder: Path
    numbers: Indices
    """(frames,) as in the file names, counted from 1."""
    boxes: Floats
    """(frames, 4) x, y, width and height as fractions; NaN where there is none."""
    present: NDArray[np.bool_]
    """(frames,) False where the object is labelled as out of view."""
    source: Path | None = None
    """The video or photo that the frames were unpacked from."""

    @classmethod
    def unlabelled(cls, name: str, folder: Path, numbers: Indices, source: Path | None = None) -> Video:
        boxes = np.full((len(numbers), 4), np.nan, np.float32)
        return cls(name, folder, numbers, boxes, np.ones(len(numbers), bool), source)

    def __len__(self) -> int:
        return len(self.numbers)

    def path(self, index: int) -> str:
        return f"{self.folder}/{frame_name(self.folder.name, self.numbers[index])}"

    def box(self, index: int) -> Box | None:
        return None if np.isnan(self.boxes[index]).any() else Box(*self.boxes[index].tolist())

    def take(self, frames: slice) -> Video:
        return replace(self, numbers=self.numbers[frames], boxes=self.boxes[frames], present=self.present[frames])

    @property
    def cap(self) -> int | None:
        """ORBIT's benchmark reads no further into a video. Other files are read whole, as the service reads them."""
        return None if self.source else 1000

    def thinned(self, subsample: int) -> Video:
        """One frame in `subsample`, up to the cap."""
        return self.take(slice(0, self.cap, subsample))


@dataclass(frozen=True)
class Thing:
    """One object. In plain folders every file counts as clean."""

    name: str
    clean: tuple[Video, ...]
    clutter: tuple[Video, ...] = ()

    @property
    def videos(self) -> tuple[Video, ...]:
        return self.clean + self.clutter


@dataclass(frozen=True)
class Truth:
    """What one frame holds."""

    shown: Mapping[str, Box | None]
    """Each object in view, with its box if that is known."""
    unjudged: frozenset[str] = frozenset()
    """Objects that may be in view. Neither naming them nor missing them counts."""


@dataclass(frozen=True)
class Scene:
    """A photo or video that belongs to no one object. It is only ever tested on."""

    video: Video
    truths: Mapping[int, Truth]
    """By the index of the frame. Other frames are not labelled."""


@dataclass(frozen=True)
class User:
    name: str
    things: tuple[Thing, ...]
    scenes: tuple[Scene, ...] = ()


def all_videos(users: Sequence[User]) -> Iterator[Video]:
    return (video for user in users for thing in user.things for video in thing.videos)


def fingerprint(users: Sequence[User]) -> str:
    """Tells one data set from another by its names and lengths, wherever it lies."""
    outline = [
        (user.name, thing.name, video.name, len(video))
        for user in users
        for thing in user.things
        for video in thing.videos
    ]
    return hashlib.sha256(repr(sorted(outline)).encode()).hexdigest()[:16]


def listing(folder: Path) -> list[Path]:
    """In order, without what file managers and archivers leave behind."""
    litter = {"thumbs.db", "desktop.ini", "__macosx"}
    return sorted(path for path in folder.iterdir() if path.name[0] != "." and path.name.lower() not in litter)


def subfolders(folder: Path) -> list[Path]:
    return [path for path in listing(folder) if path.is_dir()]

"""The frames of an object that are used, in takes. Two frames of one take are too alike to test each other."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whatsit.model.box import Box
from whatsit.training.data.catalogue import Indices, Thing, Video

MOST_FRAMES, MOST_TAKES = 24, 12
"""Of one object."""


@dataclass(frozen=True)
class Take:
    frames: dict[Path, Box | None]
    clutter: bool
    others_labelled: bool
    """ORBIT's clutter videos show the same user's other objects, and don't say which."""


def takes_of(thing: Thing) -> list[Take]:
    """Each video or photo is a take. An object's only video gives two: its first third and its last."""
    usable = [(video, indices) for video in thing.videos if len(indices := _usable(video, video in thing.clutter))]
    if len(usable) == 1 and len(usable[0][1]) >= 3:
        usable = [(usable[0][0], third) for third in np.array_split(usable[0][1], 3)[::2]]
    usable = [usable[place] for place in _spread(len(usable), MOST_TAKES)]
    takes = []
    for video, indices in usable:
        chosen = indices[_spread(len(indices), MOST_FRAMES // len(usable))].tolist()
        frames = {Path(video.path(index)): video.box(index) for index in chosen}
        takes.append(Take(frames, video in thing.clutter, video.source is not None or video not in thing.clutter))
    return takes


def _usable(video: Video, clutter: bool) -> Indices:
    """In ORBIT's clutter, only a box can say which thing is meant."""
    findable = np.isfinite(video.boxes).all(1) | (not clutter or video.source is not None)
    return np.flatnonzero(video.present & findable)


def _spread(count: int, most: int) -> list[int]:
    """The middles of equal sections."""
    sections = min(count, most)
    return [(2 * section + 1) * count // (2 * sections) for section in range(sections)]

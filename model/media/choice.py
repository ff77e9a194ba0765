"""Which frames of a video are kept: the sampler's clips, and a few sharp views spread over its length."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Protocol

from whatsit.model.media.edges import SIDE, is_blank, sharpness
from whatsit.model.media.sampler import Sampler, start_at_key_frames, uniform_clips
from whatsit.model.picture import Picture, resize

VIEWS = 6
VIEW_SIDE = 1920
"""Enough to read the label of a pack that spans a fifth of the view."""
SECOND_TRY = 4  # Frames later, by when a hand's shake has changed.


class Scalable(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed."""

    @property
    def source_size(self) -> tuple[int, int]:
        """The same for the start of its video, since the size can change part-way."""

    def picture(self, width: int, height: int) -> Picture: ...


@dataclass(frozen=True)
class Still:
    """A picture in memory, in the place of a video's frame."""

    pixels: Picture

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def source_size(self) -> tuple[int, int]:
        return self.size

    def picture(self, width: int, height: int) -> Picture:
        return resize(self.pixels, width, height)


def fitted(frame: Scalable, longest_side: int) -> Picture:
    """Keep the aspect ratio, and never enlarge."""
    width, height = frame.size
    scale = min(1, longest_side / max(width, height))
    return frame.picture(max(1, round(width * scale)), max(1, round(height * scale)))


@dataclass(frozen=True)
class Chosen:
    size: tuple[int, int]
    clips: list[list[Picture]]
    views: list[Picture]  # The thumbnail first.
    found: float = 1  # The share of the wanted frames that could be decoded.


class Plan:
    """The video is cut into equal sections, and each gives the sharpest of the frames in it that are cheap to get.

    Those are a clip's frames or, failing that, the key frame nearest its middle and one soon after. `key_frames` is
    None where all frames cost the same.
    """

    def __init__(
        self, frame_count: int, seed: int, key_frames: Sequence[int] | None = None, sampler: Sampler = uniform_clips
    ) -> None:
        self._clips = start_at_key_frames(sampler(frame_count, seed), key_frames or (), frame_count)
        count = min(VIEWS, -(-frame_count // 2))
        self._sections = [range(*ends) for ends in pairwise(frame_count * n // count for n in range(count + 1))]
        self.wanted = set(chain(*self._clips))
        for section in filter(self.wanted.isdisjoint, self._sections):
            keys = section if key_frames is None else [frame for frame in key_frames if frame in section]
            middle = section[len(section) // 2]
            start = min(keys, key=lambda key: abs(key - middle), default=middle)
            self.wanted |= {start, min(start + SECOND_TRY, section[-1])}

    def choose(self, frames: Iterable[tuple[int, Scalable]]) -> Chosen | None:
        """Takes the wanted frames as they are decoded, and holds one full frame a section. None if none came."""
        small: dict[int, Picture] = {}
        best: dict[range, tuple[float, Scalable]] = {}
        size = None
        for number, frame in frames:
            size = size or frame.source_size
            small[number] = frame.picture(SIDE, SIDE)
            section = next(section for section in self._sections if number in section)
            off_centre = abs(2 * (number + 0.5 - section.start) / len(section) - 1)
            merit = sharpness(small[number]) * (1 - off_centre**2 / 2)  # Or two views could be neighbours.
            if section not in best or merit > best[section][0]:
                best[section] = merit, frame
        if size is None:
            return None
        views = [(merit, fitted(frame, VIEW_SIDE)) for merit, frame in best.values()]
        return Chosen(size, self._filled(small), _thumbnail_first(views), len(small) / len(self.wanted))

    def _filled(self, small: dict[int, Picture]) -> list[list[Picture]]:
        """A frame that didn't decode is replaced by the next that did.

        A clip is put in the order of decoding, which is right even in a file without timestamps.
        """
        numbers = sorted(small)
        order = {number: place for place, number in enumerate(small)}
        clips = [[numbers[min(bisect_left(numbers, n), len(numbers) - 1)] for n in clip] for clip in self._clips]
        return [
            [small[number] for number in sorted(clip, key=order.__getitem__)]
            for clip in dict.fromkeys(map(tuple, clips))
        ]


def _thumbnail_first(views: list[tuple[float, Picture]]) -> list[Picture]:
    """People start and stop filming with the camera astray, so the thumbnail is the sharpest of the middle third."""
    views = [view for view in views if not is_blank(view[1])] or views
    margin = len(views) // 3
    first = max(range(margin, len(views) - margin), key=lambda index: views[index][0])
    return [views[first][1], *(picture for index, (_, picture) in enumerate(views) if index != first)]


def choose_photo(picture: Picture, size: tuple[int, int]) -> Chosen:
    return Chosen(size, [[resize(picture, SIDE, SIDE)]], [fitted(Still(picture), VIEW_SIDE)])

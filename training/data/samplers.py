"""Choosing objects, videos and clips. Nothing here reads a file."""

from collections.abc import Sequence
from typing import Literal

from whatsit.model.media.sampler import uniform_clips
from whatsit.training.data.catalogue import Thing, Video
from whatsit.training.seeds import Random, random

Kind = Literal["clean", "clutter"]
ClipSampler = Literal["random", "uniform", "spaced"]

_SUPPORT_VIDEOS = 5
"""Of videos of one kind, so many teach, as in ORBIT's clean-to-clean mode."""
_SPACING = 30


def some[T](items: Sequence[T], least: int, most: int, rng: Random) -> list[T]:
    """Between `least` and `most` of the items, as far as they go: the object sampler and the video sampler."""
    count = rng.integers(min(least, len(items)), min(most, len(items)), endpoint=True)
    return [items[index] for index in rng.permutation(len(items))[:count]]


def falls_back(thing: Thing, support: Kind) -> bool:
    """Whether an object must be taught from its clean videos, because its only clutter video is its query."""
    return support == "clutter" and len(thing.clutter) < 2


def divide_videos(thing: Thing, support: Kind, rng: Random) -> tuple[Sequence[Video], Sequence[Video]]:
    """The videos that may teach and those that may test, which never overlap. An object's only video teaches."""
    if support == "clutter" and not falls_back(thing, support):
        pool = thing.clutter
    elif thing.clutter:
        return thing.clean, thing.clutter
    else:
        pool = thing.clean
    shuffled = some(pool, len(pool), len(pool), rng)
    count = max(1, min(_SUPPORT_VIDEOS, len(pool) - 1))
    return shuffled[:count], shuffled[count:]


def sample_clips(sampler: ClipSampler, frame_count: int, seed: int, length: int, most: int = 10) -> list[list[int]]:
    """Frame indices of non-overlapping clips. A short last clip repeats its last frame.

    random   1 to `most` clips, from anywhere
    uniform  the winner's sampler, which the service uses
    spaced   a clip at every 30th frame, as the benchmark's baselines have had since December 2022
    """
    if sampler == "uniform":
        return uniform_clips(frame_count, seed, clip_length=length)
    starts: Sequence[int] = range(0, frame_count, max(_SPACING, length))
    if sampler == "random":
        starts = sorted(some(range(0, frame_count, length), 1, most, random(seed, "clips")))
    return [[min(start + step, frame_count - 1) for step in range(length)] for start in starts]

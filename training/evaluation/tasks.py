"""ORBIT's two protocols: for each task, which videos teach, and which frames are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whatsit.training.data.catalogue import Indices, Scene, Truth, User, Video
from whatsit.training.data.samplers import ClipSampler, Kind, divide_videos, falls_back
from whatsit.training.seeds import Random, derive, random

ProtocolName = Literal["2022", "2023"]
TASKS: dict[ProtocolName, int] = {"2022": 1, "2023": 50}
"""For each user. 2023 is the protocol that the benchmark has had since December 2022."""
_DRAWN_FRAMES = 200
_LEAST_FRAMES = 50


@dataclass(frozen=True)
class Teaching:
    """The defaults are the service's way, and ORBIT's rules."""

    sampler: ClipSampler = "uniform"
    support: Kind = "clean"
    subsample: int = 1


@dataclass(frozen=True)
class Query:
    video: Video
    label: int | None
    """The object whose video it is. A scene has none."""
    scored: Indices
    """The frames that count, ascending."""
    whole: bool = True
    """False where they were drawn at random, so that the time to the first right one means nothing."""
    scene: tuple[Truth, ...] = ()

    @property
    def truths(self) -> Sequence[Truth]:
        """One for each scored frame. An object goes by its label in decimal, as in an answer."""
        if self.label is None:
            return self.scene
        boxes = [self.video.box(index) for index in self.scored]
        present = self.video.present[self.scored]
        return [Truth({str(self.label): box} if shown else {}) for box, shown in zip(boxes, present, strict=True)]


@dataclass(frozen=True)
class Task:
    user: str
    number: int
    seed: int
    names: tuple[str, ...]
    support: tuple[tuple[Video, ...], ...]
    """For each object."""
    queries: tuple[Query, ...]
    taught_from_clean: tuple[str, ...]
    """The objects that were to be taught from clutter and could not be."""


def make_task(user: User, number: int, protocol: ProtocolName, teaching: Teaching, seed: int) -> Task:
    seed = derive(seed, user.name, number)
    rng = random(seed, "task")
    names: list[str] = []
    support, from_clean = [], []
    queries: list[Query] = []
    for thing in user.things:
        teachers, testers = divide_videos(thing, teaching.support, rng)
        if user.scenes and not thing.clutter:
            teachers, testers = thing.clean, ()
        asked = [query for video in testers if (query := _query(video, len(names), protocol, teaching, rng))]
        if testers and not asked:  # The benchmark leaves out an object whose every video is skipped.
            continue
        names.append(thing.name)
        support.append(tuple(video.thinned(teaching.subsample) for video in teachers))
        queries += asked
        if falls_back(thing, teaching.support):
            from_clean.append(thing.name)
    if protocol == "2022":
        queries += [_scene_query(scene, names) for scene in user.scenes]
    return Task(user.name, number, seed, tuple(names), tuple(support), tuple(queries), tuple(from_clean))


def _scene_query(scene: Scene, names: Sequence[str]) -> Query:
    ids = {name: str(label) for label, name in enumerate(names)}
    truths = tuple(
        Truth({ids[name]: box for name, box in truth.shown.items()}, frozenset(ids[name] for name in truth.unjudged))
        for truth in scene.truths.values()
    )
    return Query(scene.video, None, np.array(list(scene.truths)), whole=False, scene=truths)


def _query(video: Video, label: int, protocol: ProtocolName, teaching: Teaching, rng: Random) -> Query | None:
    if protocol == "2022":
        video = video.thinned(teaching.subsample)
        return Query(video, label, np.arange(len(video)))
    if video.present.sum() < _LEAST_FRAMES:
        return None
    video = video.take(slice(0, None, teaching.subsample))
    present = np.flatnonzero(video.present)[: video.cap]
    drawn = np.sort(rng.permutation(present)[:_DRAWN_FRAMES])
    return Query(video, label, drawn, whole=False) if len(drawn) else None

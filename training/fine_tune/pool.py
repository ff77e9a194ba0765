"""The frozen backbone's features of real objects, and the episodes that are drawn from them."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from whatsit.model.exposure import exposed
from whatsit.model.picture import Floats, Picture, shrink
from whatsit.model.regions.crops import coverage, crop, framing
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.model.regions.teach.outline import box_of
from whatsit.model.regions.teach.saliency import View
from whatsit.model.regions.teach.segment import segment
from whatsit.model.tuning import Exposure
from whatsit.training.data.loading import decode
from whatsit.training.fine_tune.takes import Take
from whatsit.training.head.learner import Episode
from whatsit.training.head.pool import THINGS_A_ROOM, Encode, pooled, room, teaching_scenes
from whatsit.training.head.scenes import close_up, photograph
from whatsit.training.head.things import SIDE, Materials
from whatsit.training.seeds import Random, random

MOST_SHOTS, QUERIES = 6, 4
ROOMS_A_THING, MOST_ROOMS = 2, 200
JITTER = 0.06
"""How far a look's crop is off, as a share of its size."""


@dataclass(frozen=True)
class Sighting:
    """An object in one frame."""

    take: int
    layer: Picture
    """The frame around the object, with its mask as the last channel."""

    @property
    def cut_out(self) -> Picture:
        return shrink(self.layer[box_of(self.layer[..., 3].copy()).slices(self.layer.shape)], SIDE)


@dataclass(frozen=True)
class RealPool:
    close_ups: Sequence[Sequence[Tensor]]
    """For each object and each of its takes: (crops, taps)."""
    rooms: Sequence[tuple[Tensor, Tensor, Tensor]]
    """Made-up scenes, with the objects pasted in."""

    @classmethod
    @torch.no_grad()
    def make(
        cls, things: Sequence[Sequence[Take]], pipeline: RegionPipeline, encode: Encode, threads: Executor, seed: int
    ) -> Self:
        seen = [_sightings(takes, pipeline, threads) for takes in tqdm(things, "Outlines")]
        materials = Materials([own[0].layer[..., :3] for own in seen])
        close_ups = [
            _close_ups(own, materials, encode, pipeline.tuning.exposure, random(seed, "close-ups", number))
            for number, own in enumerate(tqdm(seen, "Close-ups"))
        ]
        rooms = []
        for number in tqdm(range(min(ROOMS_A_THING * len(things), MOST_ROOMS)), "Scenes"):
            draw = random(seed, "room", number)
            shown = [[one.cut_out for one in seen[index]] for index in draw.permutation(len(seen))[:THINGS_A_ROOM]]
            shown += [[materials.thing(int(draw.integers(1 << 30)))] for _ in range(THINGS_A_ROOM - len(shown))]
            rooms.append(room(materials, shown, encode, draw))
        return cls(close_ups, rooms)

    def episode(self, most_objects: int, number: int, seed: int) -> Episode:
        """An object is taught from some of its takes, and sought in the others."""
        draw = random(seed, "episode", number)
        shots, support, queries = int(draw.integers(1, MOST_SHOTS + 1)), [], []
        for index in draw.permutation(len(self.close_ups))[:most_objects]:
            takes = [self.close_ups[index][place] for place in draw.permutation(len(self.close_ups[index]))]
            teaching, sought = torch.cat(takes[::2]), torch.cat(takes[1::2])
            support.append(teaching[draw.integers(len(teaching), size=shots)])
            queries.append(sought[draw.integers(len(sought), size=QUERIES)])
        taught = int(draw.integers(max(2, len(support) // 2), len(support) + 1))
        scenes = self.rooms[int(draw.integers(len(self.rooms)))]
        return Episode(torch.stack(support), torch.stack(queries), taught, *scenes, teaching_scenes(draw))


def _sightings(takes: Sequence[Take], pipeline: RegionPipeline, threads: Executor) -> list[Sighting]:
    """The frames are brightened and the object is outlined, as in teaching."""
    views = [
        View(number, exposed(decode(str(path)), pipeline.tuning.exposure), box, filmed=len(take.frames) > 1)
        for number, take in enumerate(takes)
        for path, box in take.frames.items()
    ]
    sightings = []
    for view, mask in zip(views, segment(views, pipeline.networks, pipeline.tuning, threads.map)[0], strict=True):
        around = np.dstack([view.picture, mask])[box_of(mask).grown(0.4).slices(mask.shape)]
        sightings.append(Sighting(view.example, shrink(around, 2 * SIDE).copy()))
    return sightings


def _close_ups(
    sightings: Sequence[Sighting], materials: Materials, encode: Encode, exposure: Exposure, draw: Random
) -> list[Tensor]:
    """Each frame is seen as it is, in another light, and on another ground, so that its place is not learnt."""
    by_take: dict[int, list[tuple[Picture, Floats]]] = {}
    for one in sightings:
        (plain, plain_shares), (lit, lit_shares) = (_framed(one.layer, exposure, draw) for _ in range(2))
        views = (plain, plain_shares), (photograph(lit, draw), lit_shares), close_up(materials, one.cut_out, draw)
        by_take.setdefault(one.take, []).extend(views)
    return [pooled(views, encode) for views in by_take.values()]


def _framed(layer: Picture, exposure: Exposure, draw: Random) -> tuple[Picture, Floats]:
    frame = framing(box_of(layer[..., 3].copy()), layer)
    frame[:, 2] += frame[:, :2] @ draw.normal(0, JITTER, 2)
    frame[:, :2] *= np.exp(draw.normal(0, JITTER, 2))
    framed = crop(layer, frame, exposure)
    return framed[..., :3].copy(), coverage(framed[..., 3].copy())

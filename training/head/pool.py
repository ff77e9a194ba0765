"""The frozen backbone's features of made-up objects, computed once and drawn on by every episode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import trange

from whatsit.model.networks.cells import Taps, doubled
from whatsit.model.picture import Floats, Picture
from whatsit.model.regions.crops import pooling
from whatsit.training.head.scenes import close_up, clutter
from whatsit.training.head.things import Materials
from whatsit.training.machine import Machine
from whatsit.training.seeds import random

VARIANTS, VIEWS = 3, 5
THINGS_A_ROOM, SCENES, THINGS_A_SCENE = 8, 6, 5

Encode = Callable[[Picture], tuple[Tensor, Tensor]]
"""A batch of pictures to the backbone's fine and coarse taps."""


@dataclass(frozen=True)
class Pool:
    """A family is a few look-alikes, seen close up. A room is a few things, seen in several cluttered scenes."""

    close_ups: Tensor
    """(families, variants, views, taps), pooled over the object."""
    fine: Tensor
    """(rooms, scenes, rows, columns, fine taps)."""
    coarse: Tensor
    shares: Tensor
    """(rooms, scenes, things, cells): how much of each cell each thing covers."""

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        save_file({field.name: getattr(self, field.name) for field in fields(self)}, partial)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Pool:
        return cls(**load_file(path))

    @classmethod
    @torch.no_grad()
    def make(cls, materials: Materials, encode: Encode, families: int, rooms: int, seed: int) -> Pool:
        close_ups = [_family(materials, encode, random(seed, "family", n)) for n in trange(families, desc="Close-ups")]
        made = [_made_up_room(materials, encode, random(seed, "room", n)) for n in trange(rooms, desc="Scenes")]
        return cls(torch.stack(close_ups), *(torch.stack(part) for part in zip(*made, strict=True)))


def encoder(backbone: str, machine: Machine) -> Encode:
    taps = Taps(backbone).eval().to(machine.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(batch: Picture) -> tuple[Tensor, Tensor]:
        with machine.autocast():
            fine, coarse = taps(torch.from_numpy(batch).to(machine.device))
        return fine.cpu(), coarse.cpu()

    return encode


def teaching_scenes(draw: np.random.Generator) -> Tensor:
    """(scenes, scenes): for each scene of a room, some of the others."""
    return torch.from_numpy((draw.random((SCENES, SCENES)) < 0.5) & ~np.eye(SCENES, dtype=bool)).float()


def _family(materials: Materials, encode: Encode, draw: np.random.Generator) -> Tensor:
    family = int(draw.integers(1 << 30))
    things = [materials.thing(family, variant) for variant in range(VARIANTS)]
    views = [close_up(materials, thing, draw) for thing in things for _ in range(VIEWS)]
    return pooled(views, encode).view(VARIANTS, VIEWS, -1)


def pooled(views: Sequence[tuple[Picture, Floats]], encode: Encode) -> Tensor:
    pictures, shares = zip(*views, strict=True)
    fine, coarse = encode(np.stack(pictures))
    weights = torch.from_numpy(pooling(np.stack(shares)))[:, None]
    return torch.cat([weights @ cells.flatten(1, 2).float() for cells in (fine, doubled(coarse))], -1)[:, 0]


def _made_up_room(materials: Materials, encode: Encode, draw: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    families = draw.integers(1 << 30, size=THINGS_A_ROOM - 2).tolist()
    things = [materials.thing(family) for family in families] + [materials.thing(family, 1) for family in families[:2]]
    return room(materials, [[thing] for thing in things], encode, draw)


def room(
    materials: Materials, things: Sequence[Sequence[Picture]], encode: Encode, draw: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """Each thing has one or more cut-outs, and a scene shows any of them."""
    pictures, shares = [], []
    for _ in range(SCENES):
        shown = draw.permutation(THINGS_A_ROOM)[:THINGS_A_SCENE]
        picture, share = clutter(materials, [things[n][int(draw.integers(len(things[n])))] for n in shown], draw)
        pictures.append(picture)
        shares.append(torch.zeros(THINGS_A_ROOM, share.shape[1]))
        shares[-1][shown] = torch.from_numpy(share)
    fine, coarse = encode(np.stack(pictures))
    return fine.bfloat16(), coarse.bfloat16(), torch.stack(shares)

"""Episodes of look-alikes, drawn afresh each time: scans from all sides, real photos and made-up prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from whatsit.model.picture import Floats, Picture, resize
from whatsit.training.head.scenes import close_up, clutter
from whatsit.training.head.things import Materials, colour
from whatsit.training.seeds import Random, random

FAMILY, SHOTS, QUERIES, THINGS_A_SCENE = 4, 4, 2, 5
"""A family is this many look-alikes. Each is taught from `SHOTS` close-ups, and sought in `QUERIES` more."""
PHOTOGRAPHED, MADE_UP = 0.16, 0.1
"""The shares of families that are not scans. Without real photos, the networks would forget what those look like."""
LONGEST_SIDE = 256
STEADY = (0.8,) * SHOTS + (0.4,) * QUERIES
"""The chance that each is spared blur and darkness. People take more care when they teach."""

Thing = Callable[[float], Picture]
"""From how far around it the camera is, in turns, to a cut-out."""


@dataclass(frozen=True)
class Episode:
    crops: Picture
    """(objects, shots + queries, side, side, 3). The members of a family lie together."""
    inside: Floats
    """(objects, shots + queries, cells)."""
    scenes: Picture
    shares: Floats
    """(scenes, cells, objects): how much of each cell each object covers."""


def unpack(pictures: Sequence[Path], folder: Path, mode: str) -> None:
    """For `Files`, in Pillow's `mode`."""
    folder.mkdir(exist_ok=True)
    for number, path in enumerate(pictures):
        with Image.open(path) as file:
            file.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            np.save(folder / f"{number:07}.npy", np.asarray(ImageOps.exif_transpose(file).convert(mode)))


class Files(Sequence[Picture]):
    """Arrays that are read when they are needed, so that all processes share one copy in the system's cache."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._paths = [path for folder in folders for path in sorted(folder.glob("*.npy"))]

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: Any) -> Any:
        return np.load(self._paths[index])


class Litter(Materials):
    """What lies around and over a thing is any of the cut-outs."""

    def thing(self, family: int, variant: int = 0) -> Picture:
        return self.cut_outs[family % len(self.cut_outs)]


@dataclass(frozen=True)
class Source:
    scans: Sequence[Path]
    """A folder of views for each, whose names are in their order around it."""
    alike: NDArray[np.intp]
    """(scans, some): those that are most like each."""
    photos: Path
    """A folder. Photos whose names are neighbours are of one kind."""
    families: int
    scenes: int

    def episode(self, number: int, seed: int) -> Episode:
        draw, litter = random(seed, "episode", number), _litter(tuple(self.scans), self.photos)
        things, unused = [], np.ones(len(self.scans), bool)
        for _ in range(self.families):
            things += self._family(litter, unused, draw)
        things = [_handled(thing, draw) for thing in things]
        views = [
            close_up(litter, thing(turn), draw, draw.random() < steady)
            for thing in things
            for turn, steady in zip(_turns(draw), STEADY, strict=True)
        ]
        crops, inside = (np.stack(part) for part in zip(*views, strict=True))
        scenes, shares = [], []
        for _ in range(self.scenes):
            shown = draw.permutation(len(things))[:THINGS_A_SCENE]
            scene, share = clutter(litter, [things[n](draw.normal(0, 0.1)) for n in shown], draw)
            scenes.append(scene)
            shares.append(share.T @ np.eye(len(things), dtype=np.float32)[shown])
        by_thing = len(things), SHOTS + QUERIES
        return Episode(
            crops.reshape(*by_thing, *crops.shape[1:]),
            inside.reshape(*by_thing, -1),
            np.stack(scenes),
            np.stack(shares),
        )

    def _family(self, litter: Litter, unused: NDArray[np.bool_], draw: Random) -> list[Thing]:
        kind = draw.random()
        if kind < PHOTOGRAPHED:
            first, outline = int(draw.integers(len(litter.photos))), litter.cut_out(draw)[..., 3]
            photos = (litter.photos[(first + step) % len(litter.photos)] for step in range(FAMILY))
            return [_flat(_cut(photo, outline, draw)) for photo in photos]
        if kind < PHOTOGRAPHED + MADE_UP or not unused.any():
            materials, family = Materials(litter.photos, litter.cut_outs), int(draw.integers(1 << 30))
            return [_flat(materials.thing(family, variant)) for variant in range(FAMILY)]
        first = int(draw.choice(np.flatnonzero(unused)))
        others = draw.permutation(self.alike[first][unused[self.alike[first]]])
        members = [first, *others[: FAMILY - 1 - (draw.random() < 0.3)]]
        unused[members] = False
        # Belongings are often all black or all white, and then only their shapes and details tell them apart.
        shared = _paint(draw, draw.uniform(0.15, 0.5)) if draw.random() < 0.3 else np.eye(3, 4)
        painted = [(member, shared) for member in members]
        painted += [(first, _paint(draw, draw.uniform(0.5, 1))) for _ in range(FAMILY - len(members))]
        return [partial(_view, _views(self.scans[n]), draw.random(), paint) for n, paint in painted]


@cache
def _views(scan: Path) -> Files:
    return Files([scan])


@cache
def _litter(scans: tuple[Path, ...], photos: Path) -> Litter:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    return Litter(Files([photos]), Files(scans))


def _turns(draw: Random) -> Floats:
    """Where the camera is for each shot and each query. The first shot is never far from the queries."""
    reach = draw.choice([0.1, 0.25, 0.5])
    return np.concatenate([[0], draw.uniform(-reach, reach, SHOTS - 1), draw.normal(0, 0.1, QUERIES)])


def _view(views: Files, front: float, paint: Floats, turn: float) -> Picture:
    keeping_alpha = np.insert(np.insert(paint, 3, 0, axis=1), 3, np.eye(5)[3], axis=0)
    return cast(Picture, cv2.transform(views[round((front + turn) * len(views)) % len(views)], keeping_alpha))


def _flat(cut_out: Picture) -> Thing:
    return lambda _: cut_out


def _cut(photo: Picture, outline: Picture, draw: Random) -> Picture:
    top, left = (draw.uniform(0.02, 0.25, 2) * photo.shape[:2]).astype(int)
    middle = photo[top : len(photo) - top, left : photo.shape[1] - left]
    return np.dstack([middle, resize(outline, *middle.shape[1::-1])])


def _paint(draw: Random, contrast: float) -> Floats:
    """(3, 4): other colours for all of a thing's views."""
    saturation = draw.uniform(0, 1.1)
    mixing = np.eye(3)[draw.permutation(3)] * saturation + (1 - saturation) / 3
    return np.column_stack([contrast * mixing, (1 - contrast) * colour(draw) * draw.choice([0.1, 1])])


def _handled(thing: Thing, draw: Random) -> Thing:
    """It may be mirrored or lie on its side in all of its views. Each view has its own exposure and white balance."""
    mirrored, turns = draw.choice([1, -1]), int(draw.choice([0] * 9 + [1, 2, 3]))

    def view(turn: float) -> Picture:
        levels = np.linspace(0, 1, 256)[:, None] ** np.exp(draw.normal(0, 0.2)) * np.exp(draw.normal(0, 0.04, 3))
        table = np.column_stack([255 * levels.clip(0, 1), np.arange(256)]).astype(np.uint8)
        pixels = cv2.LUT(thing(turn), table[None]).view(np.uint32)
        return np.rot90(pixels[:, ::mirrored], turns).copy().view(np.uint8)

    return view

"""One picture's evidence for each object: search, check the print, look again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import call

import numpy as np
from numpy.typing import NDArray

from model.box import WHOLE, Box
from model.cores import Spread
from model.picture import Floats
from model.regions.crops import MARGIN, fit, framing, uncrop
from model.regions.evidence import Evidence, best_looks, gather
from model.regions.looks import Look, look_at
from model.regions.networks import Networks
from model.regions.prints import Keypoints, Match, match
from model.regions.prototypes import RegionPrototypes
from model.regions.search import PROMISING, Heat, Proposal, claimants, distinct, propose
from model.shot import Shot

IN_CROP = WHOLE.grown((1 / MARGIN - 1) / 2)
ALIGNED = 8
"""Inliers from which a match is trusted to frame a look."""
SMALL = 0.6
"""Of the frame. The print of anything smaller is too fine to be read from the whole frame."""
KEYPOINT_BUDGET = 24_000
"""How many taught keypoints a whole photo is matched against, likeliest objects first."""


class Frame:
    """What can be worked out from a picture for any user, each once."""

    def __init__(self, shot: Shot, networks: Networks) -> None:
        self.shot, self.networks = shot, networks
        self._cells: dict[int, Floats] = {}
        self._keypoints: dict[tuple[Box, int], Keypoints] = {}

    def cells(self, area: int) -> Floats:
        if area not in self._cells:
            self._cells[area] = self.networks.search(fit(self.shot.picture, area)[None])[0]
        return self._cells[area]

    def keypoints(self, box: Box, side: int) -> Keypoints:
        if (box, side) not in self._keypoints:
            self._keypoints[box, side] = Keypoints.detect(self.shot.picture, box, side, int(1.6 * side))
        return self._keypoints[box, side]


@dataclass(frozen=True)
class Observation:
    evidence: Evidence
    looked: NDArray[np.bool_]
    """Whether a second look went to the object's own place."""
    best: dict[int, tuple[Look, int]]
    proposals: Sequence[Proposal]
    heat: Heat
    size: tuple[int, ...]
    before: "Observation | None" = None
    """In a stream, the frame whose search this one borrowed, and how far the scene has moved since."""
    shift: tuple[float, float] = (0, 0)

    def locate(self, index: int) -> Box:
        if self.before and self.evidence["cosine"][index] < self.before.evidence["cosine"][index] - 0.1:
            return self.before.locate(index).moved(*self.shift)
        if not self.looked[index]:
            return self.heat.box(index).moved(*self.shift)
        look, rank = self.best[index]
        return look.locate(rank, self.size)


def observe_photo(
    frame: Frame, prototypes: RegionPrototypes, areas: Sequence[int], find: int | None, spread: Spread = map
) -> Observation:
    def search() -> list[Floats]:
        return [frame.cells(area) for area in areas]

    maps, whole = spread(call, [search, partial(frame.keypoints, WHOLE, 384)])
    heats = [Heat.of(cells, prototypes.search) for cells in maps]
    proposals = propose(heats, 20, find)
    places = distinct(proposals)[:12]
    places = places[:4] + [place for place in places[4:] if place.peak > PROMISING]

    def read(place: Proposal) -> dict[int, Match]:
        return match_prints(frame.keypoints(place.box.grown(0.2), 224), prototypes, claimants(place, proposals))

    ranked = np.argsort(-np.max([heat.peaks for heat in heats], 0))
    affordable = ranked[np.cumsum(prototypes.keypoints[ranked]) <= KEYPOINT_BUDGET].tolist()
    small = [place for place in places if place.box.side < SMALL and (place is places[0] or place.peak > PROMISING)]
    readings = [partial(match_prints, whole, prototypes, [index]) for index in affordable]
    matches: dict[int, Match] = {}
    for found in spread(call, readings + [partial(read, place) for place in small[:8]]):
        matches |= {i: one for i, one in found.items() if i not in matches or one.inliers > matches[i].inliers}
    return examine(frame, prototypes, heats[0], proposals, places, matches, 4, 3, spread)


def match_prints(keypoints: Keypoints, prototypes: RegionPrototypes, objects: Sequence[int]) -> dict[int, Match]:
    return {index: found for index in objects if (found := match(prototypes.prints[index], keypoints))}


def examine(
    frame: Frame,
    prototypes: RegionPrototypes,
    heat: Heat,
    proposals: Sequence[Proposal],
    places: Sequence[Proposal],
    matches: dict[int, Match],
    aligned: int,
    again: int = 0,
    spread: Spread = map,
) -> Observation:
    """Look at `places`, at the best `aligned` matches, and `again` at the best objects whose box then changed."""
    picture, size = frame.shot.picture, frame.shot.picture.shape[1::-1]
    regions = [(place.box, framing(place.box, picture), place.index) for place in places]
    for index in sorted(matches, key=lambda index: -matches[index].inliers)[:aligned]:
        if matches[index].inliers >= ALIGNED:
            regions.append((uncrop(IN_CROP, matches[index].frame, size), matches[index].frame, index))
    look_there = partial(look_at, picture, prototypes, frame.networks)
    looks = list(spread(look_there, regions))
    leaders = sorted(best_looks(looks).items(), key=lambda item: -item[1][0].cosine[item[1][1]])[:again]
    closer = [(look.locate(rank, size), look.box, index) for index, (look, rank) in leaders]
    regions = [(box, framing(box, picture), index) for box, old, index in closer if box.iou(old) < 0.65]
    looks += spread(look_there, regions)

    best = best_looks(looks)
    looked = np.zeros(len(prototypes.looks), bool)
    for index, (look, rank) in best.items():
        own = any(one.index == index and one.box.iou(look.box) > 0.3 for one in proposals)
        looked[index] = own or rank == 0 or look.cosine[rank] >= max(look.cosine.max(), 0.5)
    evidence = gather(best, matches, prototypes, frame.shot.focus)
    return Observation(evidence, looked, best, proposals, heat, size)

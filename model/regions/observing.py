"""One picture's evidence for each object: search, check the print, look again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from model.box import WHOLE, Box
from model.picture import Floats, Picture
from model.regions.crops import MARGIN, fit, framing, uncrop
from model.regions.evidence import Evidence, best_looks, gather
from model.regions.looks import Look, look_at
from model.regions.networks import Networks
from model.regions.prints import Keypoints, Match, match
from model.regions.prototypes import RegionPrototypes
from model.regions.search import Heat

IN_CROP = WHOLE.grown((1 / MARGIN - 1) / 2)
PROMISING = 0.3
"""The search's peak under which a place is looked at only if little else is."""
ALIGNED = 8
"""Inliers from which a match is trusted to frame a look."""
SMALL = 0.6
"""Of the frame. The print of anything smaller is too fine to be read from the whole frame."""
PRINT_TURN = 3
LEVELS = (0.7, 0.58)
"""Of its peak, where a box ends: tight in the fine search, to part neighbours, and loose in the coarse one."""


class Frame:
    """What can be worked out from a picture for any user."""

    def __init__(self, picture: Picture, networks: Networks) -> None:
        self.picture, self.networks = picture, networks
        self.cells = cache(lambda area: networks.search(fit(picture, area)[None])[0])
        self.keypoints = cache(lambda box, side: Keypoints.detect(picture, box, side, int(1.6 * side)))


@dataclass(frozen=True)
class Proposal:
    index: int
    peak: float
    box: Box


@dataclass(frozen=True)
class Observation:
    evidence: Evidence
    looked: NDArray[np.bool_]
    """Whether a second look went to the object's own place."""
    best: dict[int, tuple[Look, int]]
    size: tuple[int, ...]
    heat: Heat
    cells: Floats

    def locate(self, index: int) -> Box:
        if not self.looked[index]:
            return self.heat.box(index)
        look, rank = self.best[index]
        return look.locate(rank, self.size)


def observe_photo(frame: Frame, prototypes: RegionPrototypes, areas: Sequence[int], find: int | None) -> Observation:
    heats = [Heat.of(frame.cells(area), prototypes.search) for area in areas]
    proposals = _proposals(heats, 20, find)
    places = _distinct(proposals)[:12]
    places = places[:4] + [place for place in places[4:] if place.peak > PROMISING]

    ranked = np.argsort(-np.max([heat.peaks for heat in heats], 0))
    affordable = ranked[np.cumsum(prototypes.keypoints[ranked]) <= 16_000]
    matches = _matches(frame.keypoints(WHOLE, 384), prototypes, affordable.tolist())
    small = [place for place in places if _side(place.box) < SMALL and (place is places[0] or place.peak > PROMISING)]
    for place in small[:8]:
        closer = _matches(frame.keypoints(place.box.grown(0.2), 224), prototypes, _claimants(place, proposals))
        matches |= {i: one for i, one in closer.items() if i not in matches or one.inliers > matches[i].inliers}
    return _observe(frame, prototypes, frame.cells(areas[0]), heats, proposals, places, matches, aligned=4)


def observe_frame(frame: Frame, prototypes: RegionPrototypes, area: int, turn: int, find: int | None) -> Observation:
    """The best place always gets a look. The print, and the other promising places, take turns."""
    heats = [Heat.of(frame.cells(area), prototypes.search)]
    proposals = _proposals(heats, 6, find)
    best, *others = _distinct(proposals)
    others = sorted((place for place in others[:4] if place.peak > PROMISING), key=lambda place: place.index)
    rounds, step = divmod(turn, PRINT_TURN)
    places, matches = [best], {}
    if step == 0:
        region, side = (best.box.grown(0.2), 192) if _side(best.box) < SMALL else (WHOLE, 320)
        matches = _matches(frame.keypoints(region, side), prototypes, _claimants(best, proposals))
    elif others:
        places.append(others[(turn - rounds) % len(others)])
    return _observe(frame, prototypes, frame.cells(area), heats, proposals, places, matches, aligned=1)


def _proposals(heats: Sequence[Heat], most: int, find: int | None) -> list[Proposal]:
    """Best first, except that the object being sought leads if it is at all promising."""
    peaks = np.array([heat.peaks for heat in heats])
    merit = peaks + ((np.arange(peaks.shape[1]) == find) & (peaks > PROMISING))
    order = zip(*np.unravel_index(np.argsort(-merit, None)[:most], peaks.shape), strict=True)
    return [
        Proposal(int(index), float(peaks[scale, index]), heats[scale].box(index, LEVELS[scale]))
        for scale, index in order
    ]


def _distinct(proposals: Sequence[Proposal]) -> list[Proposal]:
    places: list[Proposal] = []
    for proposal in proposals:
        if all(proposal.box.iou(place.box) < 0.6 for place in places):
            places.append(proposal)
    return places


def _claimants(place: Proposal, proposals: Sequence[Proposal]) -> list[int]:
    return list(dict.fromkeys(one.index for one in proposals if one.box.iou(place.box) > 0.3))[:4]


def _side(box: Box) -> float:
    return max(box.width, box.height)


def _matches(keypoints: Keypoints, prototypes: RegionPrototypes, objects: Sequence[int]) -> dict[int, Match]:
    return {index: found for index in objects if (found := match(prototypes.prints[index], keypoints))}


def _observe(
    frame: Frame,
    prototypes: RegionPrototypes,
    cells: Floats,
    heats: Sequence[Heat],
    proposals: Sequence[Proposal],
    places: Sequence[Proposal],
    matches: dict[int, Match],
    aligned: int,
) -> Observation:
    picture, size = frame.picture, frame.picture.shape[1::-1]
    regions = [(place.box, framing(place.box, picture), place.index) for place in places]
    for index in sorted(matches, key=lambda index: -matches[index].inliers)[:aligned]:
        if matches[index].inliers >= ALIGNED:
            regions.append((uncrop(IN_CROP, matches[index].frame, size), matches[index].frame, index))
    looks = look_at(picture, regions, prototypes, frame.networks)
    leaders = sorted(best_looks(looks).items(), key=lambda item: -item[1][0].cosine[item[1][1]])[: aligned - 1]
    closer = [(look.locate(rank, size), look.box, index) for index, (look, rank) in leaders]
    regions = [(box, framing(box, picture), index) for box, old, index in closer if box.iou(old) < 0.65]
    looks += look_at(picture, regions, prototypes, frame.networks) if regions else []

    best = best_looks(looks)
    looked = np.zeros(len(prototypes.looks), bool)
    for index, (look, rank) in best.items():
        own = any(one.index == index and one.box.iou(look.box) > 0.3 for one in proposals)
        looked[index] = own or rank == 0 or look.cosine[rank] >= max(look.cosine.max(), PROMISING)
    return Observation(gather(best, matches, prototypes), looked, best, size, heats[0], cells)

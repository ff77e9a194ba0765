"""A second look: a promising region, encoded again at the size at which objects were taught."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model.box import Box
from model.picture import Floats, Picture
from model.regions.colours import palettes
from model.regions.crops import CENTRED, LOOK_CELLS, crop, pooling, uncrop
from model.regions.networks import Networks
from model.regions.prototypes import RegionPrototypes
from model.regions.search import Heat
from model.similarity import unit

SHORTLIST = 8
"""The objects that a look is compared with in full, however many the user has."""
TURN_PENALTY = np.array([0, 0.03, 0.03, 0.03], np.float32)


@dataclass(frozen=True)
class Look:
    box: Box
    frame: Floats
    objects: NDArray[np.intp]
    """The shortlist. The rest has an entry for each of them."""
    heat: Heat
    cosine: Floats
    nearest: Floats
    whitened: Floats
    colour: Floats

    def locate(self, rank: int, size: Sequence[int]) -> Box:
        return uncrop(self.heat.box(rank, 0.6), self.frame, size)


def look_at(
    picture: Picture, prototypes: RegionPrototypes, networks: Networks, region: tuple[Box, Floats, int]
) -> Look:
    """A region is a box, its framing, and the object that it was proposed for."""
    box, frame, proposer = region
    pixels = crop(picture, frame)
    (searched,), (cells,) = networks.look([pixels])
    rough = (prototypes.looks @ (CENTRED @ cells)).max(1)
    rough[proposer] = np.inf
    objects = np.argsort(-rough)[:SHORTLIST]
    heat = Heat.of(searched.reshape(LOOK_CELLS, LOOK_CELLS, -1), prototypes.search[:, objects])
    # Each object is compared with the cells that are like it, so that what hides it or lies beside it is left out.
    inside = 1 / (1 + np.exp(-14 * (heat.maps.reshape(len(objects), -1) - 0.55 * heat.peaks[:, None])))
    features = unit(pooling(inside) @ cells)
    cosine = _best_turn(prototypes.looks[objects], features)
    whitened = _best_turn(prototypes.whitened[objects], unit(features @ prototypes.whitening))
    seen = palettes(pixels, (inside**2 + 1e-4) * CENTRED)
    colour = np.array([(prototypes.palettes[i] @ one).max() for i, one in zip(objects, seen, strict=True)])
    nearest = np.array([(prototypes.views[i] @ one).max() for i, one in zip(objects, features, strict=True)])
    return Look(box, frame, objects, heat, cosine, np.maximum(nearest, cosine - 0.05), whitened, colour)


def _best_turn(prototypes: Floats, features: Floats) -> Floats:
    return np.asarray(((prototypes @ features[..., None])[..., 0] - TURN_PENALTY).max(1))

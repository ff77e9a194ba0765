"""Matching a thing with an object's teaching views patch by patch, by dual softmax (Rocco et al., NeurIPS 2018).

Two backpacks have much the same mean feature. But any patch of one is about as like many patches of the other, while
the same backpack seen twice has patches that pair off. A pair counts only as far as each is the other's clear choice.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whatsit.model.picture import Floats
from whatsit.model.regions.crops import pooling
from whatsit.model.similarity import unit
from whatsit.model.tensors import Tensors
from whatsit.model.tuning import Matching


@dataclass(frozen=True)
class Patches:
    """Of one crop of a thing, or with a first axis of several."""

    verifier: Floats
    """(patches, width), of length 1, as is the next."""
    backbone: Floats
    inside: Floats
    """(patches,): how surely each is on the thing."""

    @classmethod
    def of(cls, verifier: Floats, backbone: Floats, inside: Floats, tuning: Matching) -> Self:
        """The verifier's projection puts its most telling directions last."""
        return cls(unit(verifier[:, -tuning.verifier_width :]), unit(backbone), inside)

    def to_tensors(self) -> Tensors:
        """Only the sign of each number is kept. That takes a 32nd of the space, and matches nearly as well."""
        return {
            "verifier_signs": np.packbits(self.verifier > 0, -1),
            "backbone_signs": np.packbits(self.backbone > 0, -1),
            "on_thing": self.inside.astype(np.float16),
        }

    @classmethod
    def from_tensors(cls, tensors: Tensors, views: int | list[int] | slice = slice(None)) -> Self:
        verifier, backbone = (_from_signs(tensors[name][views]) for name in ("verifier_signs", "backbone_signs"))
        return cls(verifier, backbone, tensors["on_thing"][views].astype(np.float32))


def _from_signs(packed: NDArray[np.uint8]) -> Floats:
    signs = np.unpackbits(packed, -1)
    return np.asarray((signs - np.float32(0.5)) * np.float32(2 / signs.shape[-1] ** 0.5))


def paired(seen: Patches, views: Patches, tuning: Matching) -> tuple[float, float]:
    """How well one crop's patches pair off with those of an object's views: by the verifier, and by the backbone."""
    weights = pooling(views.inside)
    on_object = np.minimum(weights / weights.max(1, keepdims=True) / tuning.core, 1)

    def share(own: Floats, taught: Floats, temperature: float) -> float:
        cosines = taught[..., : own.shape[-1]] @ own.T  # (views, their patches, the crop's patches)
        odds = np.exp((cosines - 0.5) / temperature)
        mutual = odds / odds.sum(1, keepdims=True) * (odds / odds.sum(2, keepdims=True))
        by_view = (mutual * cosines.clip(0) * on_object[..., None]).sum(1)
        return float(np.sort(by_view, 0)[-tuning.best_views :].mean(0) @ pooling(seen.inside))

    by_verifier, by_backbone = tuning.temperatures
    return share(seen.verifier, views.verifier, by_verifier), share(seen.backbone, views.backbone, by_backbone)

"""A user's objects side by side: the one step that looks across them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whatsit.model.advice import TextApart
from whatsit.model.checkpoint import Regions
from whatsit.model.picture import Floats
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.verify.keypoints import Print
from whatsit.model.similarity import nearest_others, unit
from whatsit.model.tensors import Tensors
from whatsit.model.text.labels import Labels


@dataclass(frozen=True)
class Whitening:
    """Damps the directions that the user's objects share, and leaves what tells them apart.

    Five backpacks make "backpack" count for little. A mug among them lies in other directions, and is not affected.
    """

    directions: Floats
    """(directions, width)."""
    damping: Floats

    @classmethod
    def of(cls, views: Sequence[Floats], strength: float) -> Self:
        """From each object's (views, width). The objects count alike."""
        rows = np.concatenate([own / np.float32(len(own) ** 0.5) for own in views])
        _, spreads, directions = np.linalg.svd(rows, full_matrices=False)
        return cls(directions, 1 - (1 + strength * spreads**2) ** -0.5)

    def __call__(self, features: Floats) -> Floats:
        """(..., width), to length 1."""
        return unit(np.asarray(features - (features @ self.directions.T * self.damping) @ self.directions))


@dataclass(frozen=True)
class Views:
    """A feature of each teaching view of each object."""

    features: Floats
    starts: NDArray[np.intp]

    @classmethod
    def of(cls, views: Sequence[Floats]) -> Self:
        return cls(np.concatenate(views, dtype=np.float32), np.cumsum([0, *map(len, views[:-1])]))

    def nearest(self, feature: Floats) -> Floats:
        """(width,) -> (objects,): the cosine with each object's most similar view."""
        return np.asarray(np.maximum.reduceat(self.features @ feature, self.starts))


@dataclass(frozen=True)
class RegionPrototypes:
    search: Floats
    """(2, objects, search width): upright, and turned."""
    looks: Floats
    """(objects, 4, look width): by quarter turns, after FEAT."""
    look_whitening: Whitening
    whitened_looks: Floats
    look_views: Views
    palettes: Views
    tints: Floats
    """(objects,): of the light that each was taught in."""
    verifier: Floats
    """(objects, verifier width)."""
    verifier_whitening: Whitening
    whitened_verifier: Floats
    objects: Sequence[Tensors]
    """As they were taught, for what is unpacked only when a check needs it."""
    prints: Sequence[Sequence[Print]]
    keypoints: NDArray[np.intp]
    """(objects,): how many each has."""
    labels: Labels
    confusable: Mapping[int, int]

    @classmethod
    def of(cls, objects: Sequence[Tensors], networks: Networks, regions: Regions) -> Self:
        tuning = regions.verification
        looks = raw = np.array([one["looks"] for one in objects])
        if networks.adapter:
            looks = unit(networks.adapter(raw.transpose(1, 0, 2) * raw.shape[-1] ** 0.5)).transpose(1, 0, 2).copy()
        views, verified = ([one[name] for one in objects] for name in ("look_views", "verifier_views"))
        look_whitening, verifier_whitening = (Whitening.of(some, tuning.damping) for some in (views, verified))
        verifier = unit(np.array([own.mean(0) for own in verified]))
        likeness = raw[:, 0] @ raw[:, 0].T
        return cls(
            np.stack([one["search"] for one in objects], 1),
            looks,
            look_whitening,
            look_whitening(looks),
            Views.of(views),
            Views.of([one["palettes"] for one in objects]),
            np.concatenate([one["tint"] for one in objects]),
            verifier,
            verifier_whitening,
            verifier_whitening(verifier),
            objects,
            [_prints(one) for one in objects],
            np.array([len(one["points"]) for one in objects]),
            Labels.of(objects, likeness, verifier @ verifier.T, regions.reading),
            nearest_others(likeness, tuning.confusable),
        )

    def __len__(self) -> int:
        return len(self.looks)

    @property
    def text_apart(self) -> Mapping[int, TextApart]:
        labels, pairs = self.labels.by_object, self.confusable.items()
        return {
            one: (labels[one].text_apart_from(labels[other]), labels[other].text_apart_from(labels[one]))
            for one, other in pairs
            if one in labels and other in labels
        }

    @property
    def nbytes(self) -> int:
        parts = [self, self.look_whitening, self.verifier_whitening, self.look_views, self.palettes]
        arrays = (value for part in parts for value in vars(part).values() if isinstance(value, np.ndarray))
        return sum(array.nbytes for array in arrays) + self.labels.nbytes


def _prints(tensors: Tensors) -> list[Print]:
    ends = np.cumsum(tensors["print_sizes"])[:-1]
    parts = (np.split(tensors[name], ends) for name in ("points", "descriptors", "on_object"))
    return [Print(*view) for view in zip(*parts, tensors["print_frames"], tensors["print_views"].tolist(), strict=True)]

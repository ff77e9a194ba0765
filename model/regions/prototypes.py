"""A user's objects side by side: the one step that looks across them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from model.picture import Floats
from model.regions.prints import Print
from model.runtime import Network
from model.similarity import nearest_others, unit
from model.tensors import Tensors

ALIKE, CONFUSABLE = 0.62, 0.76
"""Cosines between prototypes: two dogs are under the first, and two cartons of one make over the second."""
DAMPING = 0.1


@dataclass(frozen=True)
class RegionPrototypes:
    search: Floats
    """(2, objects, search width): upright, and turned."""
    looks: Floats
    """(objects, 4, look width): by quarter turns, after FEAT."""
    whitening: Floats
    """Damps the directions that the user's objects share, and leaves what tells them apart."""
    whitened: Floats
    twins: Floats
    """(objects,): from 0 to 1, how like it the user's most similar other object is."""
    kin: Floats
    """(objects,): the most `twins` among it and the objects that are like it."""
    writing: Floats
    views: Sequence[Floats]
    palettes: Sequence[Floats]
    prints: Sequence[Sequence[Print]]
    keypoints: Floats
    """(objects,)."""
    confusable: Mapping[int, int]
    nbytes: int

    @classmethod
    def of(cls, objects: Sequence[Tensors], adapter: Network | None, writing: Floats) -> Self:
        raw = np.array([one["looks"] for one in objects])
        width = raw.shape[-1]
        looks = unit(adapter(raw.transpose(1, 0, 2) * width**0.5)).transpose(1, 0, 2).copy() if adapter else raw
        views = np.concatenate([one["views"] / len(one["views"]) ** 0.5 for one in objects])
        moments = DAMPING * views.T @ views / (len(objects) + 15) + np.eye(width, dtype=np.float32) / width
        whitening = np.linalg.inv(np.linalg.cholesky(moments)).T
        likeness = raw[:, 0] @ raw[:, 0].T
        twins = np.interp((likeness - 2 * np.eye(len(raw))).max(1), (ALIKE, CONFUSABLE), (0, 1)).astype(np.float32)
        return cls(
            np.stack([one["search"] for one in objects], 1),
            looks,
            whitening,
            unit(looks @ whitening),
            twins,
            ((likeness > 0.55) * twins).max(1),
            np.interp(raw[:, 0] @ writing, (0.3, 0.6), (0, 1)).astype(np.float32),
            [one["views"] for one in objects],
            [one["palettes"].astype(np.float32) for one in objects],
            [_prints(one) for one in objects],
            np.array([len(one["points"]) for one in objects], np.float32),
            nearest_others(likeness, CONFUSABLE),
            2 * sum(one["palettes"].nbytes for one in objects) + whitening.nbytes + 3 * looks.nbytes,
        )


def _prints(tensors: Tensors) -> list[Print]:
    ends = np.cumsum(tensors["print_sizes"])[:-1]
    parts = (np.split(tensors[name], ends) for name in ("points", "descriptors", "on_object"))
    return [Print(*view) for view in zip(*parts, tensors["print_frames"], strict=True)]

"""Scores of features against prototypes, for NumPy arrays (serving) and torch tensors (training) alike."""

from typing import Any

import numpy as np

from whatsit.model.checkpoint import Description
from whatsit.model.picture import Floats


def unit[Array: Any](features: Array) -> Array:
    """(..., width), scaled to length 1."""
    scaled: Array = features / ((features * features).sum(-1)[..., None] + 1e-12) ** 0.5
    return scaled


def cosine[Array: Any](queries: Array, prototypes: Array) -> Array:
    """(queries, width), (objects, width) -> (queries, objects)."""
    scores: Array = unit(queries) @ unit(prototypes).T
    return scores


def squared_distance[Array: Any](queries: Array, prototypes: Array) -> Array:
    """(queries, width), (objects, width) -> (queries, objects)."""
    distances: Array = ((queries[:, None] - prototypes[None]) ** 2).sum(-1)
    return distances


def logits[Array: Any](queries: Array, prototypes: Array, description: Description) -> Array:
    scores: Array = (
        cosine(queries, prototypes) * description.scale
        if description.metric == "cosine"
        else -squared_distance(queries, prototypes) / description.scale
    )
    return scores


def nearest_others(similarities: Floats, least: float) -> dict[int, int]:
    """For each row of an (objects, objects) matrix, the other object that is most like it, if that reaches `least`."""
    others = similarities - 2 * np.eye(len(similarities))
    return {row: int(column) for row, column in enumerate(others.argmax(1)) if others[row, column] >= least}

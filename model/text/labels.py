"""The labels of one user's objects, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from model.picture import Floats
from model.tensors import Tensors
from model.text.label import Label
from model.tuning import Reading

UNPACKED = 8
"""A label takes about this many times as much memory as its JSON."""


@dataclass(frozen=True)
class Labels:
    by_object: Mapping[int, Label]
    printed: NDArray[np.bool_]
    must_read: NDArray[np.bool_]
    """(objects,): those that are plain, and those that have a twin."""
    nbytes: int

    @classmethod
    def of(cls, objects: Sequence[Tensors], likeness: Floats, tuning: Reading) -> Self:
        """`likeness` is the cosine between each two objects."""
        stored = {index: one["label"] for index, one in enumerate(objects) if "label" in one and tuning.lines}
        labels = {index: Label.from_array(array, tuning) for index, array in stored.items()}
        must_read = np.zeros(len(objects), bool)
        for index, label in labels.items():
            alike = (
                labels[other] for other in np.flatnonzero(likeness[index] >= tuning.twins).tolist() if other in labels
            )
            must_read[index] = label.plain or any(_are_twins(label, other) for other in alike)
        return cls(
            labels,
            np.isin(np.arange(len(objects)), list(labels)),
            must_read,
            UNPACKED * sum(array.nbytes for array in stored.values()),
        )


def _are_twins(one: Label, other: Label) -> bool:
    """Two mice with one maker's name on them are not: reading can't tell them apart."""
    shared = any(len(word.text) >= 4 and word.text in other.vocabulary for word in one.key)
    return shared and bool(one.text_apart_from(other) or other.text_apart_from(one))

"""The labels of one user's objects, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whatsit.model.picture import Floats
from whatsit.model.tensors import Tensors
from whatsit.model.text.label import Label
from whatsit.model.tuning import Reading

UNPACKED = 8
"""A label takes about this many times as much memory as its JSON."""


@dataclass(frozen=True)
class Labels:
    by_object: Mapping[int, Label]
    must_read: NDArray[np.bool_]
    """(objects,): those that are plain, and those that have a twin."""
    packs: NDArray[np.bool_]
    """(objects,): those that have a good deal of print amid artwork."""
    kin: Floats
    """(objects,): from 0 to 1. Someone who has two cartons of one make is likely to meet a third that wasn't taught."""
    look_alike: Floats
    """(objects,): from 0 to 1. Kin that look alike can be confused from afar too."""
    nbytes: int

    @classmethod
    def of(cls, objects: Sequence[Tensors], likeness: Floats, in_kind: Floats, tuning: Reading) -> Self:
        """The cosines between each two objects are the backbone's and the verifier's."""
        stored = {index: one["label"] for index, one in enumerate(objects) if "label" in one and tuning.lines}
        labels = {index: Label.from_array(array, tuning) for index, array in stored.items()}
        (must_read, packs), (kin, alike_in_looks) = np.zeros((2, len(objects)), bool), np.zeros((2, len(objects)))
        for index, label in labels.items():
            alike = [one for one in labels if one != index and in_kind[index, one] > tuning.kin[0]]
            family = [one for one in alike if _share_a_word(label, labels[one])]
            twins = (labels[one] for one in family if likeness[index, one] >= tuning.twins)
            must_read[index] = label.plain or any(_differ(label, other) for other in twins)
            packs[index] = not label.plain and label.printed_share >= tuning.printed
            family += [one for one in alike if in_kind[index, one] >= tuning.surely_kin]
            kin[index] = packs[index] * np.interp(in_kind[index, family].max(initial=0), tuning.kin, (0, 1))
            alike_in_looks[index] = np.interp(likeness[index, family].max(initial=0), tuning.look_alike, (0, 1))
        nbytes = UNPACKED * sum(array.nbytes for array in stored.values())
        return cls(labels, must_read, packs, kin, alike_in_looks, nbytes)


def _share_a_word(one: Label, other: Label) -> bool:
    return any(len(word) >= 3 and word.isalpha() for word in one.large_print & other.large_print)


def _differ(one: Label, other: Label) -> bool:
    """Two mice with one maker's name on them are not twins: reading can't tell them apart."""
    return bool(one.text_apart_from(other) or other.text_apart_from(one))

"""A user's word on one picture, which overrules the model on that picture and on others like it.

A correction holds only in its own scene, and there only for the cells that look as they did. So "none of mine" said of
a table doesn't hide the keys that are later put on it.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whatsit.model.box import WHOLE, Box
from whatsit.model.picture import Floats
from whatsit.model.pipeline import Findings
from whatsit.model.similarity import unit
from whatsit.model.tensors import Tensors

SAME_SCENE = 0.8
SAME_CELL = 0.76
"""Cosines. A picture's median cell reaches 0.81 in a shifted, blurred copy, and seldom 0.65 in another scene."""
NEAREST = 3
SURE = 0.999


def to_tensors(maps: Sequence[Floats], box: Box | None) -> Tensors:
    """A byte a number is enough, since only the direction of a cell matters."""
    tensors: Tensors = {"box": np.array(astuple(box) if box else (), np.float64)}
    for number, cells in enumerate(maps):
        tensors[f"map{number}"] = np.round(cells * (127 / np.abs(cells).max(-1, keepdims=True))).astype(np.int8)
    return tensors


@dataclass(frozen=True)
class Ruling:
    index: int | None
    """The object that it is, or None for none."""
    box: Box | None
    maps: tuple[NDArray[np.int8], ...]
    scenes: Floats
    """(maps, width)."""

    @classmethod
    def from_tensors(cls, index: int | None, tensors: Tensors, locate: Callable[[Floats, int], Box | None]) -> Self:
        maps = tuple(tensors[f"map{number}"] for number in range(sum(name.startswith("map") for name in tensors)))
        cells = [unit(one.astype(np.float32)) for one in maps]
        box = Box(*tensors["box"].tolist()) if tensors["box"].size else None
        if box is None and index is not None:
            box = locate(cells[0], index)
        return cls(index, box, maps, np.array([scene(one) for one in cells]))

    @property
    def nbytes(self) -> int:
        return self.scenes.nbytes

    def carry_over(self, cells: Floats) -> tuple[NDArray[np.bool_], float]:
        """Which of `cells` show what the ruling is about, and what share of it they make up."""
        known = min(self.maps, key=lambda one: abs(one.size - cells.size))
        meant = np.zeros(known.shape[:2], bool)
        meant[(self.box or WHOLE).slices(meant.shape)] = True
        similarity = cells @ unit(known.reshape(meant.size, -1).astype(np.float32)).T
        same = (similarity.max(-1) > SAME_CELL) & meant.ravel()[similarity.argmax(-1)]
        return same, float(same.mean() / meant.mean())


def scene(cells: Floats) -> Floats:
    return unit(np.asarray(cells.mean((0, 1))))


def overrule(findings: Findings, rulings: Sequence[Ruling]) -> Findings:
    """The ruling whose scene is most like this one is applied last, so that it wins."""
    if not rulings:
        return findings
    likeness = (np.array([ruling.scenes for ruling in rulings]) @ scene(findings.cells)).max(1)
    for number in np.argsort(likeness, kind="stable")[-NEAREST:]:
        if likeness[number] > SAME_SCENE:
            findings = _apply(findings, rulings[number])
    return findings


def _apply(findings: Findings, ruling: Ruling) -> Findings:
    same, share = ruling.carry_over(findings.cells)
    if share < 0.4:
        return findings
    confidence, present = np.minimum(findings.confidence, SURE - 0.001), findings.present.copy()
    hints = {index: hint for index, hint in findings.hints.items() if index != ruling.index}
    for index in [*np.flatnonzero(present), *hints]:
        claimed = findings.locate(int(index)) or WHOLE
        shared = same[claimed.slices(same.shape)]
        if shared.mean() >= 0.5 or (ruling.index is not None and shared.sum() >= same.sum() / 2):
            confidence[index], present[index] = 1 - SURE, False
            hints.pop(index, None)
    if ruling.index is None:
        return replace(findings, confidence=confidence, present=present, hints=hints)
    confidence = np.minimum(confidence, np.where(present, 1, 0.5).astype(np.float32))
    confidence[ruling.index], present[ruling.index] = SURE, True
    box = _around(same) if findings.locate(ruling.index) else None
    return Findings(
        confidence, present, lambda i: box if i == ruling.index else findings.locate(i), findings.cells, hints
    )


def _around(cells: NDArray[np.bool_]) -> Box:
    """Ignoring a stray cell or two."""
    points = np.argwhere(cells)[:, ::-1]
    low, high = np.quantile(points, 0.05, 0, method="nearest"), np.quantile(points, 0.95, 0, method="nearest")
    return Box.between(*low / cells.shape[::-1], *(high + 1) / cells.shape[::-1])

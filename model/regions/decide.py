"""Decide: from the evidence of all tracks to one of three answers for each object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from model.answer import Hint
from model.box import Box
from model.checkpoint import Regions
from model.errors import CheckpointError
from model.picture import Floats
from model.regions.track import Track, on_one_thing
from model.regions.verify.evidence import COLUMN, FROM_LOOK, KINDS, Evidence
from model.tuning import Decision, Tests

PRESENT = 0.5
RIVALS = {"rival_cosine": "cosine", "rival_verifier": "verifier_whitened", "rival_print": "print"}


class Calibrator:
    """From evidence to the odds that a thing is an object. It has to pass every one of a few logistic tests."""

    def __init__(self, tests: Tests) -> None:
        if not tests or any(weights.keys() - KINDS.keys() != {"bias"} for weights in tests.values()):
            raise CheckpointError("bad_checkpoint", "The checkpoint's calibrators don't fit this version of Whatsit.")
        self._weights = np.array([[weights.get(kind, 0) for weights in tests.values()] for kind in KINDS])
        self._biases = np.array([weights["bias"] for weights in tests.values()])

    def __call__(self, evidence: Evidence) -> Floats:
        surprise = np.logaddexp(0, -(evidence @ self._weights + self._biases)).sum(-1)
        return cast(Floats, 1 / np.expm1(surprise.clip(1e-12, 80)))


@dataclass(frozen=True)
class Claims:
    """All that the decision rests on. Only tracks that have been looked at have a say."""

    boxes: Sequence[Box]
    evidence: Evidence
    """(tracks, objects, kinds)."""
    checked: NDArray[np.bool_]
    together: NDArray[np.bool_]
    """(tracks, tracks): whether two are on one thing."""

    @classmethod
    def of(cls, tracks: Sequence[Track], objects: int, tuning: Regions) -> Self:
        tracks = [track for track in tracks if track.looks]
        boxes, count = [track.box for track in tracks], len(tracks)
        evidence = np.array([_pooled(track, tuning.decision) for track in tracks], np.float32)
        together = np.array([[on_one_thing(one, other, tuning.tracking) for other in boxes] for one in boxes], bool)
        checked = np.array([bool(track.checks) for track in tracks], bool)
        return cls(boxes, evidence.reshape(count, objects, len(KINDS)), checked, together.reshape(count, count))


@dataclass(frozen=True)
class Verdict:
    """One entry for each object."""

    confidence: Floats
    present: NDArray[np.bool_]
    possible: NDArray[np.bool_]
    boxes: Mapping[int, Box]
    """Only of the objects that some track could be."""


class Decider:
    def __init__(self, tuning: Regions) -> None:
        self._looked, self._checked = Calibrator(tuning.calibrators.looked), Calibrator(tuning.calibrators.checked)
        self._tuning = tuning.decision

    def __call__(self, claims: Claims) -> Verdict:
        by_track = self.confidence(claims)
        confidence = by_track.max(0, initial=0)
        present, possible = confidence > PRESENT, confidence >= self._tuning.possible
        if not claims.boxes:
            return Verdict(confidence, present, possible, {})
        best = by_track.argmax(0)
        named = claims.together @ (by_track.max(1) > PRESENT)
        could_be = possible | (by_track.argmax(1)[best] == np.arange(len(best)))
        boxes = {index: claims.boxes[best[index]] for index in np.flatnonzero(could_be).tolist()}
        return Verdict(confidence, present, possible & ~named[best], boxes)

    def confidence(self, claims: Claims) -> Floats:
        """(tracks, objects). The objects that claim one thing share its odds, so one at most can pass a half."""
        odds = np.where(claims.checked[:, None], self._checked(claims.evidence), self._looked(claims.evidence))
        on_the_thing = (claims.together[..., None] * odds).max(1, initial=0)
        rivals = on_the_thing.sum(1, keepdims=True) - on_the_thing
        return cast(Floats, odds / (1 + odds + self._tuning.rivalry * rivals))


def hint(box: Box, blurred: bool, writing: float, tuning: Decision) -> Hint:
    """What would settle whether the thing in `box` is the object."""
    if blurred:
        return "hold_still"
    if box.side < tuning.near:
        return "move_closer"
    return "show_label" if writing > 0.5 else "turn_it"


def _pooled(track: Track, tuning: Decision) -> Evidence:
    """Each object's best evidence counts, since a blurred frame or an untaught side says little against it."""
    pooled = _mean_of_best(track.looks, "whitened", tuning.best_looks, track.leader, tuning)
    if track.checks:
        checked = _mean_of_best(track.checks, "verifier_whitened", 1, track.leader, tuning)
        better = pooled[:, COLUMN["whitened"]] > checked[:, COLUMN["whitened"]]
        checked[better, : len(FROM_LOOK)] = pooled[better, : len(FROM_LOOK)]
        pooled = checked
    for (kind, own), floor in zip(RIVALS.items(), tuning.rival_floors, strict=True):
        excess = np.maximum(pooled[:, COLUMN[own]] - floor, 0)
        second, first = np.sort([0, *excess])[-2:]
        pooled[:, COLUMN[kind]] = np.where(excess == first, second, first)
    return pooled


def _mean_of_best(
    entries: Sequence[tuple[int, Evidence]], kind: str, count: int, leader: int, tuning: Decision
) -> Evidence:
    """An entry that is far less like the track's object than the others may have caught its neighbour."""
    evidence = np.array([one for _, one in entries])
    own = evidence[:, leader, COLUMN[kind]]
    evidence = evidence[own >= own.max() - tuning.stray]
    best = np.argsort(-evidence[..., COLUMN[kind]], 0)[:count]
    return cast(Evidence, np.take_along_axis(evidence, best[..., None], 0).mean(0))

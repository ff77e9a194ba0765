"""Decide: from the evidence of all tracks to one of three answers for each object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from whatsit.model.answer import Hint
from whatsit.model.box import Box
from whatsit.model.checkpoint import Regions
from whatsit.model.errors import CheckpointError
from whatsit.model.picture import Floats
from whatsit.model.regions.track import Track
from whatsit.model.regions.verify.check import Check
from whatsit.model.regions.verify.evidence import COLUMN, FROM_LOOK, KINDS, Evidence
from whatsit.model.tuning import Decision, Weights

PRESENT = 0.5
UNREAD = 0.49
"""The most confidence that an object can have while it waits for its label to be read."""
RIVALS = {"rival_cosine": "cosine", "rival_verifier": "verifier_whitened", "rival_print": "print"}


class Calibrator:
    """From evidence to odds, by logistic regression."""

    def __init__(self, weights: Weights, most_odds: float = np.inf) -> None:
        if weights.keys() - KINDS.keys() != {"bias"}:
            raise CheckpointError("bad_checkpoint", "The checkpoint's calibrators don't fit this version of Whatsit.")
        self._weights, self._bias = np.array([weights.get(kind, 0) for kind in KINDS]), weights["bias"]
        self._most_odds = most_odds

    def __call__(self, evidence: Evidence) -> Floats:
        return cast(Floats, 1 / (np.exp(-(evidence @ self._weights + self._bias).clip(-80, 80)) + 1 / self._most_odds))


@dataclass(frozen=True)
class Claims:
    """All that the decision rests on. It has a row for each track that has a say."""

    boxes: Sequence[Box]
    evidence: Evidence
    """(tracks, objects, kinds)."""
    checked: NDArray[np.bool_]
    together: NDArray[np.bool_]
    """(tracks, tracks): whether two are on one thing."""
    text: Sequence[tuple[str, ...]]
    named: NDArray[np.bool_]
    """(tracks, objects): whether it was present as that object in the frame before."""

    @classmethod
    def of(cls, tracks: Sequence[Track], objects: int, tuning: Regions) -> Self:
        tracks = [track for track in tracks if track.has_say]
        boxes, count = [track.box for track in tracks], len(tracks)
        evidence = np.array([_pooled(track, tuning) for track in tracks], np.float32)
        together = np.array(
            [[one.on_one_thing(other, tuning.tracking.similar_size) for other in boxes] for one in boxes], bool
        )
        checked = np.array([_is_checked(track, tuning.decision) for track in tracks], bool)
        evidence = evidence.reshape(count, objects, len(KINDS))
        _share_labels(evidence[..., COLUMN["label"]], boxes)
        _add_rivals(evidence, tuning.decision)
        _add_kin(evidence, boxes, tuning.decision)
        text = [next((one.text for one in _fresh(track, tuning) if one.text), ()) for track in tracks]
        named = np.array([np.arange(objects) == track.named for track in tracks], bool).reshape(count, objects)
        return cls(boxes, evidence, checked, together.reshape(count, count), text, named)


@dataclass(frozen=True)
class Verdict:
    """One entry for each object."""

    confidence: Floats
    present: NDArray[np.bool_]
    possible: NDArray[np.bool_]
    boxes: Mapping[int, Box]
    """Only of the objects that some track could be."""
    text: Mapping[int, tuple[str, ...]]
    unread: NDArray[np.bool_]
    """Whether it is held back until its label has been read."""


class Decider:
    def __init__(self, tuning: Regions) -> None:
        weights, most = tuning.calibrators, tuning.decision.most_odds
        self._looked, self._checked = Calibrator(weights.looked, most), Calibrator(weights.checked, most)
        self._among_kin = Calibrator(weights.kin)
        self._tuning = tuning.decision

    def __call__(self, claims: Claims) -> Verdict:
        by_track = self.confidence(claims)
        confidence = by_track.max(0, initial=0)
        present, possible = confidence > PRESENT, confidence >= self._tuning.possible
        if not claims.boxes:
            return Verdict(confidence, present, possible, {}, {}, present)
        best = by_track.argmax(0)
        named = claims.together @ (by_track.max(1) > PRESENT)
        could_be = possible | (by_track.argmax(1)[best] == np.arange(len(best)))
        boxes = {index: claims.boxes[best[index]] for index in np.flatnonzero(could_be).tolist()}
        unread = _unread(claims.evidence)[best, np.arange(len(best))]
        text = {index: claims.text[best[index]] for index in boxes}
        return Verdict(confidence, present, possible & ~named[best], boxes, text, unread)

    def confidence(self, claims: Claims) -> Floats:
        """(tracks, objects). The objects that claim one thing share its odds, so one at most can pass a half.

        Objects whose labels have yet to be read stay under a half, and are no rivals of each other.
        """
        label, unread = claims.evidence[..., COLUMN["label"]], _unread(claims.evidence)
        odds = np.where(label < 0, 0, self._odds(claims)) * self._tuning.steadiness**claims.named

        def of_others(odds: Floats) -> Floats:
            on_the_thing = (claims.together[..., None] * odds).max(1, initial=0)
            return cast(Floats, on_the_thing.sum(1, keepdims=True) - on_the_thing)

        rivals = np.where(unread | (label > 0), of_others(odds * ~unread), of_others(odds))
        confidence = odds / (1 + odds + self._tuning.rivalry * rivals)
        around = _inside(claims.boxes) & ~claims.together
        whole = _best_other((around[..., None] * confidence).max(1, initial=0))
        confidence = odds / (1 + odds + self._tuning.rivalry * rivals + self._tuning.part_rivalry * whole)
        doubt = claims.evidence[..., COLUMN["kin"]] / (1 + self._among_kin(claims.evidence))
        confidence *= 1 - (1 - self._tuning.kin_floor) * doubt
        return cast(Floats, np.where(unread, UNREAD * np.tanh(confidence / UNREAD), confidence))

    def place(self, claims: Claims, index: int) -> Box | None:
        """Where an object is, on the user's word that it is in view. Rivals and labels don't count against that."""
        evidence = claims.evidence.copy()
        evidence[..., [COLUMN[kind] for kind in RIVALS]] = 0
        odds, (least, lead) = self._odds(replace(claims, evidence=evidence))[:, index], self._tuning.placed
        if odds.max(initial=0) < least:
            return None
        likely = [claims.boxes[at] for at in np.argsort(-odds) if lead * odds[at] >= odds.max()]
        # Several parts of one thing are no doubt about where it is.
        return next((box for box in likely if all(map(box.mostly_overlaps, likely))), None)

    def _odds(self, claims: Claims) -> Floats:
        evidence = claims.evidence.copy()
        evidence[..., COLUMN["size"]] = evidence[..., COLUMN["size"]].clip(self._tuning.smallest)
        return np.where(claims.checked[:, None], self._checked(evidence), self._looked(evidence))


def hint(box: Box, blurred: bool, printed: bool, unread: bool, tuning: Decision) -> Hint:
    """What would settle whether the thing in `box` is the object."""
    if blurred and not unread:
        return "hold_still"
    if box.side < tuning.near:
        return "move_closer"
    return "show_label" if printed or unread else "turn_it"


def _inside(boxes: Sequence[Box]) -> NDArray[np.bool_]:
    """(boxes, boxes): whether nearly all of the first lies in the second."""
    inside = [[one.shared_area(other) > 0.9 * one.area for other in boxes] for one in boxes]
    return np.array(inside, bool).reshape(len(boxes), len(boxes))


def _unread(evidence: Evidence) -> NDArray[np.bool_]:
    return np.asarray((evidence[..., COLUMN["must_read"]] > 0) & (evidence[..., COLUMN["label"]] <= 0))


def _is_checked(track: Track, tuning: Decision) -> bool:
    """A check of a poor look, such as one of half the thing, is no verdict on a track that has had far better ones."""
    cosines = [one.evidence[track.leader, COLUMN["cosine"]] for _, one in track.checks]
    return bool(max(cosines, default=-1) >= track.promise - tuning.outdated)


def _pooled(track: Track, tuning: Regions) -> Evidence:
    """Each object's best evidence counts, since a blurred frame or an untaught side says little against it."""
    settings = tuning.decision
    pooled = _mean_of_best([one for _, one in track.looks], "whitened", settings.best_looks, track.leader, settings)
    if not track.checks:
        return pooled
    checks = [one.evidence for _, one in track.checks]
    checked = _mean_of_best(checks, "verifier_whitened", 1, track.leader, settings)
    better = pooled[:, COLUMN["whitened"]] > checked[:, COLUMN["whitened"]]
    checked[better, : len(FROM_LOOK)] = pooled[better, : len(FROM_LOOK)]
    checked[:, COLUMN["words"]] = np.max([one[:, COLUMN["words"]] for one in checks], 0)
    # The newest reading that settles anything holds. One that rules out lasts, and one that confirms must be fresh.
    label, fresh = np.zeros(len(checked)), _fresh(track, tuning)
    for _, one in track.checks:
        said = one.evidence[:, COLUMN["label"]]
        label = np.where(said == 0, label, said if any(one is other for other in fresh) else np.minimum(said, 0))
    checked[:, COLUMN["label"]] = label
    return checked


def _fresh(track: Track, tuning: Regions) -> list[Check]:
    """Newest first."""
    return [one for when, one in track.checks[::-1][: tuning.reading.lasting] if when >= track.slipped]


def _share_labels(labels: Floats, boxes: Sequence[Box]) -> None:
    """What a thing's label rules out, it rules out for the tracks on the thing's parts too."""
    for box, ruled_out in zip(boxes, labels < 0, strict=True):
        for other, own in zip(boxes, labels, strict=True) if ruled_out.any() else ():
            if box.mostly_overlaps(other):
                own[ruled_out & (own == 0)] = -1


def _add_rivals(evidence: Evidence, tuning: Decision) -> None:
    """Where reading settles which object it is, their looks need not."""
    label, must_read = evidence[..., COLUMN["label"]], evidence[..., COLUMN["must_read"]] > 0
    could_be = (label >= 0) & (evidence[..., COLUMN["cosine"]] >= tuning.least_rival)
    for (kind, own), floor in zip(RIVALS.items(), tuning.rival_floors, strict=True):
        excess = np.maximum(evidence[..., COLUMN[own]] - floor, 0) * could_be
        evidence[..., COLUMN[kind]] = np.where(must_read, _best_other(excess * (label > 0)), _best_other(excess))


def _add_kin(evidence: Evidence, boxes: Sequence[Box], tuning: Decision) -> None:
    """Where two things in a picture are like one pack, as on a shelf, packs of its make are about.

    That counts only when such a pack is held close. From afar, all the boxes in a pantry are somewhat alike, and none
    shows enough to pass the test.
    """
    kinds = "cosine", "pack", "kin", "look_alike", "label", "words"
    cosine, pack, kin, look_alike, label, words = (evidence[..., COLUMN[kind]] for kind in kinds)
    if pack.any():
        apart = np.array([[a.shared_area(b) < 0.1 * min(a.area, b.area) for b in boxes] for a in boxes])
        crowd = pack * np.interp((apart[..., None] * cosine).max(1), tuning.crowd, (0, 1))
        large = np.interp([[box.side] for box in boxes], tuning.close_up, (0, 1))
        close = (large * np.interp(cosine, tuning.like_a_pack, (0, 1))).max(0)
        told_apart = (label > 0) & (words >= tuning.telling_words)
        kin[:] = np.where(told_apart, 0, np.maximum(kin * look_alike, close * np.maximum(kin, crowd)))


def _best_other(values: Floats) -> Floats:
    second, first = np.sort(np.column_stack([values, np.zeros(len(values), values.dtype)]), 1)[:, -2:].T[..., None]
    return cast(Floats, np.where(values == first, second, first))


def _mean_of_best(entries: Sequence[Evidence], kind: str, count: int, leader: int, tuning: Decision) -> Evidence:
    """An entry that is far less like the track's object than the others may have caught its neighbour."""
    evidence = np.array(entries)
    own = evidence[:, leader, COLUMN[kind]]
    evidence = evidence[own >= own.max() - tuning.stray]
    best = np.argsort(-evidence[..., COLUMN[kind]], 0)[:count]
    return np.take_along_axis(evidence, best[..., None], 0).mean(0)

"""Track: keep hold of each thing from frame to frame, together with all that has been learnt of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from whatsit.model.box import Box
from whatsit.model.picture import Floats, Picture
from whatsit.model.regions.search import Proposal
from whatsit.model.regions.verify.check import Check
from whatsit.model.regions.verify.evidence import COLUMN, Evidence
from whatsit.model.regions.verify.look import Look
from whatsit.model.tuning import Tracking

LET_GO = 7
"""Frames after its last look at which a track is dropped, so that a thing that has left is let go within 8."""
_GRID = (np.indices((4, 4)).reshape(2, -1).T + 1) / 5
"""The points of a box that are followed."""
_PAIRS = [np.triu_indices(count, 1) for count in range(len(_GRID) + 1)]


@dataclass(eq=False)
class Track:
    """One thing in view. Times are frame numbers."""

    box: Box
    leader: int
    """The object that its best look was most like."""
    merit: float
    """How like it the thing is now: the peak of its proposal, and then the cosine of its last look."""
    seen: int
    look: Look | None = None
    misses: int = 0
    looks: list[tuple[int, Evidence]] = field(default_factory=list)
    checks: list[tuple[int, Check]] = field(default_factory=list)
    """Each with the frame that it saw."""
    slipped: int = -1
    """When it was last missed, or most of its points went astray. A twin may have taken its place then."""
    checked: tuple[int, float] | None = None
    """When its last check began, and its merit then."""
    named: int | None = None
    """The object that it was `present` as, in the frame before."""
    tentative: bool = False
    """Whether only the finer search found it. Any small, plain patch is like some plain object until it is checked."""

    @property
    def has_say(self) -> bool:
        return bool(self.checks if self.tentative else self.looks)

    @property
    def promise(self) -> float:
        """The best merit that it remembers. A thing that was clear a moment ago is worth following while it isn't."""
        return max((_merit(evidence) for _, evidence in self.looks), default=self.merit)

    def take(self, look: Look, now: int, tuning: Tracking) -> None:
        """A look that shows something else than the last one did is a miss, and changes nothing."""
        if self.look:
            lost = look.evidence[self.leader, COLUMN["cosine"]] < tuning.still_like * self.promise
            strayed = look.leader != self.leader and not look.box.on_one_thing(self.box, tuning.similar_size)
            if lost or strayed or look.feature @ self.look.feature < tuning.same_thing:
                self.misses, self.slipped = self.misses + 1, now
                return
        near_best = look.cosine >= self.promise - tuning.trusted_gap
        if not self.look or (look.cosine >= tuning.trusted_box and (near_best or look.box.area < self.box.area)):
            self.box = look.box
        if not self.look or look.cosine >= self.promise:
            self.leader = look.leader
        self.look, self.merit, self.seen, self.misses = look, look.cosine, now, 0
        best = sorted(self.looks, key=lambda entry: -_merit(entry[1]))[: tuning.kept_looks - 1]
        self.looks = [*best, (now, look.evidence)]

    def take_check(self, check: Check, when: int, then: Box, tuning: Tracking) -> None:
        """`then` was its box in the frame that was checked. A check that settled on another thing takes it there."""
        self.checks.append((when, check))
        if check.box.area < then.area / 2 or not check.box.on_one_thing(then, tuning.similar_size):
            self.box = check.box.moved(*np.subtract(self.box.centre, then.centre))


def _merit(evidence: Evidence) -> float:
    return float(evidence[:, COLUMN["cosine"]].max())


def follow(tracks: Sequence[Track], before: Picture, after: Picture, now: int, tuning: Tracking) -> list[Track]:
    """The tracks that are still in view, moved by the median optical flow in their boxes. The pictures are grey."""
    tracks = [track for track in tracks if now - track.seen <= LET_GO and track.misses < tuning.misses]
    if not tracks or before.shape != after.shape:
        return []
    size = np.array(after.shape[::-1])
    grids = [(t.box.x, t.box.y) + _GRID * (t.box.width, t.box.height) for t in tracks]
    points = (np.concatenate(grids) * size).astype(np.float32)
    moved, status, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy())
    back = cv2.calcOpticalFlowPyrLK(after, before, moved, moved.copy())[0]
    returned = (status.ravel() > 0) & (np.linalg.norm(back - points, axis=1) < tuning.round_trip)
    starts, ends = (places.reshape(len(tracks), -1, 2) / size for places in (points, moved))
    found, tried, kept = returned.reshape(len(tracks), -1), status.reshape(len(tracks), -1) > 0, []
    for track, own_starts, own_ends, own, own_tried in zip(tracks, starts, ends, found, tried, strict=True):
        if 2 * own.sum() >= len(_GRID):
            box = _carried(track.box, own_starts[own], own_ends[own])
        else:  # A plain thing has little to follow, and moves with the rest.
            box = track.box.moved(*np.median((ends - starts)[found], 0)) if found.any() else track.box
        if 2 * own.sum() < own_tried.sum() - 2:
            track.slipped = now
        if 2 * box.area > track.box.area:
            track.box = box
            track.looks = [entry for entry in track.looks if now - entry[0] < tuning.memory]
            track.checks = [entry for entry in track.checks if now - entry[0] < tuning.memory]
            kept.append(track)
    return kept


def _carried(box: Box, starts: Floats, ends: Floats) -> Box:
    """Median flow (Kalal et al., 2010): the median shift of the points, and the median change of their distances."""
    first, second = _PAIRS[len(starts)]
    before, after = (np.linalg.norm(points[first] - points[second], axis=1) + 1e-9 for points in (starts, ends))
    return box.moved(*np.median(ends - starts, 0)).grown((float(np.median(after / before)) - 1) / 2)


def start(
    tracks: Sequence[Track], proposals: Sequence[Proposal], now: int, same_box: float, tentative: bool = False
) -> list[Track]:
    """A track for each proposal that has none. One that the whole search proposes too is tentative no longer."""
    for track in tracks:
        track.tentative &= tentative or all(one.box.iou(track.box) < same_box for one in proposals)
    fresh = [one for one in proposals if all(one.box.iou(track.box) < same_box for track in tracks)]
    return [Track(one.box, one.index, one.peak, now, tentative=tentative) for one in fresh]


def merge(tracks: Sequence[Track], tuning: Tracking) -> list[Track]:
    """Of the tracks that are on one thing and lead to one object, the oldest goes on, with the best of their looks."""
    kept: list[Track] = []
    for track in tracks:
        twins = (
            one for one in kept if one.leader == track.leader and one.box.on_one_thing(track.box, tuning.similar_size)
        )
        older = next((one for one in twins if one.look), None) if track.look else None
        if older is None:
            kept.append(track)
        elif track.merit > older.merit or older.misses:
            older.box, older.merit, older.look = track.box, track.merit, track.look
            older.seen, older.misses, older.tentative = track.seen, track.misses, older.tentative and track.tentative
            older.looks = [entry for entry in older.looks if entry[0] != track.seen] + track.looks[-1:]
    return kept

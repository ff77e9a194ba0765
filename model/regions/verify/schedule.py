"""Which tracks get a picture's looks and checks. `find` is the object being sought, whose tracks go first."""

from collections.abc import Sequence

import numpy as np

from whatsit.model.checkpoint import Regions
from whatsit.model.picture import Floats
from whatsit.model.regions.decide import PRESENT
from whatsit.model.regions.track import Track
from whatsit.model.regions.verify.evidence import COLUMN
from whatsit.model.tuning import Budget


def to_look_at(tracks: Sequence[Track], now: int, count: int, find: int | None, tuning: Regions) -> list[Track]:
    """Those that have waited longest, and the promising ones more often. A new track counts as having waited."""

    def urgency(track: Track) -> float:
        promising = _is_promising(track, tuning)
        waited = now - track.seen if track.look else tuning.tracking.new_wait
        if not track.look and not any(other.look and other.box.holds_centre_of(track.box) for other in tracks):
            waited *= tuning.tracking.new_place
        return waited * (1 if promising else tuning.tracking.unpromising_weight) * _rank(track, find)

    def is_resting(track: Track) -> bool:
        if track.look and track.promise < tuning.tracking.hopeless[0]:
            return now - track.seen < tuning.tracking.hopeless[1]
        return len(track.looks) >= tuning.decision.best_looks and now - track.seen < tuning.tracking.rest

    return sorted((one for one in tracks if not is_resting(one)), key=urgency, reverse=True)[:count]


def to_look_closer(looked: Sequence[Track], now: int, count: int, tuning: Regions) -> list[Track]:
    """A rival for each of the best tracks whose thing turned out to be elsewhere than its crop's middle."""
    best_first = sorted(looked, key=lambda track: -track.merit)[:count]
    moved = [one for one in best_first if one.look and one.box.iou(one.look.region) < tuning.verification.well_framed]
    return [Track(one.box, one.leader, one.merit, now) for one in moved]


def to_check(
    tracks: Sequence[Track], confidence: Floats, now: int, budget: Budget, find: int | None, tuning: Regions
) -> list[Track]:
    """Of the promising tracks that were looked at in this picture: new ones, then those in doubt, then the rest.

    `confidence` is each track's best. A thing that must be read is read again and again, since nothing else would
    show that its twin has taken its place.
    """
    settings = tuning.verification
    highest = max((track.merit for track in tracks), default=0)
    least = np.clip(highest, settings.worth_a_check - budget.benefit_of_doubt, settings.worth_a_check)

    def need(track: Track, confidence: float) -> int:
        if track.seen < now or track.merit < least:
            return 0
        if track.tentative and not _is_promising(track, tuning):
            return 0
        if any(_outshines(other, track, tuning) for other in tracks):
            return 0
        if track.checked is None:
            return 2
        when, merit = track.checked
        if confidence <= PRESENT and track.merit > merit + settings.better_look:
            return 2
        assert track.look
        must_read = bool(track.look.evidence[track.leader, COLUMN["must_read"]])
        return int(must_read or tuning.decision.possible <= confidence <= PRESENT or now - when >= settings.check_again)

    def waited(track: Track) -> int:
        """Those that are only checked again take turns."""
        return now - track.checked[0] if track.checked and needs[track] == 1 else 0

    needs = {track: level for track, own in zip(tracks, confidence, strict=True) if (level := need(track, own))}
    return sorted(needs, key=lambda track: (needs[track], waited(track), _rank(track, find)), reverse=True)


def any_to_read(tracks: Sequence[Track], tuning: Regions) -> bool:
    """One digit can be too small a change to count as motion."""
    promising = (one for one in tracks if _is_promising(one, tuning))
    return any(one.look and one.look.evidence[one.leader, COLUMN["must_read"]] for one in promising)


def best(tracks: Sequence[Track], count: int, find: int | None) -> list[Track]:
    """In their order. Tracks that have yet to be looked at cost nothing to keep."""
    dropped = sorted((one for one in tracks if one.look), key=lambda one: _rank(one, find), reverse=True)[count:]
    return [one for one in tracks if one not in dropped]


def _is_promising(track: Track, tuning: Regions) -> bool:
    settings, was_looked_at = tuning.verification, track.tentative and track.look
    return track.promise >= (settings.worth_a_check_if_tentative if was_looked_at else settings.worth_a_check)


def _outshines(one: Track, other: Track, tuning: Regions) -> bool:
    if one.leader == other.leader and one.merit > other.merit + tuning.verification.outshone:
        return True
    return one.merit > other.merit and one.box.on_one_thing(other.box, tuning.tracking.similar_size)


def _rank(track: Track, find: int | None) -> float:
    return max(track.promise, 1e-3) * (1 + (track.leader == find) / 2)

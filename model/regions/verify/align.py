"""Showing the verifier a thing as it was taught: as closely framed, the same way up and in the same light.

The verifier is too slow to try several crops, so the backbone tries them, and the one most like an object is kept.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from whatsit.model.box import Box
from whatsit.model.checkpoint import Regions
from whatsit.model.exposure import relightings
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import turned
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.verify.keypoints import Match
from whatsit.model.regions.verify.look import Look, look_at, look_through


@dataclass(frozen=True)
class Aligner:
    query: QueryImage
    objects: RegionPrototypes
    nets: Networks
    tuning: Regions

    def __call__(self, look: Look, matches: Mapping[int, Match]) -> tuple[Look, QueryImage]:
        """The best look, and the picture in the light that it was seen in."""
        framed = self._framed(look, matches)
        best, query = self._relit(self._upright(framed))
        return replace(best, box=framed.box), query  # The box around a slanted crop is wider than its thing.

    def _framed(self, look: Look, matches: Mapping[int, Match]) -> Look:
        """It tries wider crops, one centred on the thing, one of its core, and one slanted as a matching print is."""
        settings, given = self.tuning.verification, (self.query, self.objects, self.nets, self.tuning)
        boxes: list[Box] = [look.box.grown(share) for share in settings.wider]
        boxes += [look.box] if look.box.iou(look.region) < settings.well_framed else []
        boxes += [look.core.grown(settings.core_margin)] if look.core.area < settings.small_core * look.box.area else []
        others = look_at([(box, look.leader) for box in boxes], *given)
        best = max(matches, key=lambda index: matches[index].inliers, default=None)
        if best is not None and matches[best].inliers >= self.tuning.keypoints.aligning:
            others += look_through([(matches[best].frame, best)], *given)
        return max([look, *self._of_the_same_thing(look, others)], key=lambda one: one.cosine)

    def _upright(self, look: Look) -> Look:
        """It tries every eighth of a turn, and then frames the best one anew."""
        settings = self.tuning.verification
        if look.cosine >= settings.surely_upright + bool(look.turns):
            return look

        def merit(one: Look) -> float:
            return one.cosine - settings.turn_penalty * (one is not look) - settings.unturned_penalty * bool(one.turns)

        def best_turn(start: Look, quarters: Iterable[float]) -> Look:
            frame = start.frame_in(self.query.picture)
            frames = [(turned(frame, start.in_crop, turn), start.leader) for turn in quarters]
            others = look_through(frames, self.query, self.objects, self.nets, self.tuning)
            return max([start, *self._of_the_same_thing(look, others)], key=merit)

        best = best_turn(look, (eighths / 2 for eighths in range(1, 8)))
        return look if best is look else best_turn(best, [best.turns])

    def _relit(self, look: Look) -> tuple[Look, QueryImage]:
        """A yellow picture may show a lamp's light or a wooden table, so a change must make the thing more alike."""
        query, frames = self.query, [(look.frame_in(self.query.picture), look.leader)]
        for change in relightings(query.picture, self.objects.tints[look.leader], self.tuning.light):
            relit = query.relit(change)
            for other in self._of_the_same_thing(
                look, look_through(frames, relit, self.objects, self.nets, self.tuning)
            ):
                if other.cosine > look.cosine + self.tuning.light.gain:
                    look, query = other, relit
        return look, query

    def _of_the_same_thing(self, look: Look, others: Iterable[Look]) -> list[Look]:
        """Any other shows a neighbour, whose evidence would be given to this track."""
        return [
            other
            for other in others
            if (other.leader == look.leader and other.box.mostly_overlaps(look.box))
            or other.box.on_one_thing(look.box, self.tuning.tracking.similar_size)
        ]

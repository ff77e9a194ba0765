"""A look: the backbone sees a region again, at the size at which objects were taught. It takes a few milliseconds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import Regions
from whatsit.model.picture import Floats, Picture
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import CENTRED, CROP_CELLS, MARGIN, crop, framing, pooling, uncrop
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.search import Heat
from whatsit.model.regions.verify.colour import palette
from whatsit.model.regions.verify.evidence import COLUMN, Evidence, evidence_of
from whatsit.model.similarity import unit


@dataclass(frozen=True)
class Look:
    frame: Floats
    """What was looked at: a `framing`, in fractions of the picture and not in pixels."""
    box: Box
    """Where the thing turned out to be."""
    core: Box
    """The part of that which is most like it. If that is far smaller, the box may have taken in a neighbour."""
    in_crop: Box
    """The same place as `box`, in fractions of the crop."""
    inside: Floats
    """(cells,): how surely each cell of the crop is on the thing."""
    feature: Floats
    leader: int
    """The object that the thing is most like."""
    turns: int
    """The quarter turns by which the thing differs from the leader as it was taught."""
    evidence: Evidence

    @property
    def region(self) -> Box:
        """The crop without its margin."""
        return uncrop(WHOLE.grown((1 / MARGIN - 1) / 2), self.frame, (1, 1))

    def frame_in(self, picture: Picture) -> Floats:
        """In the pixels of the picture, which may be larger than the one that was looked at."""
        return np.asarray(self.frame * np.array(picture.shape[1::-1])[:, None], np.float32)

    @property
    def cosine(self) -> float:
        """The leader's."""
        return float(self.evidence[self.leader, COLUMN["cosine"]])


def look_at(
    regions: Sequence[tuple[Box, int]], query: QueryImage, prototypes: RegionPrototypes, nets: Networks, tuning: Regions
) -> list[Look]:
    """A region is a box and the object that is expected there."""
    least, size = tuning.verification.least_side, query.picture.shape[1::-1]
    boxes = [box.at_least(least / size[0], least / size[1]) for box, _ in regions]
    frames = [(framing(box, query.picture), expected) for box, (_, expected) in zip(boxes, regions, strict=True)]
    return look_through(frames, query, prototypes, nets, tuning)


def look_through(
    frames: Sequence[tuple[Floats, int]],
    query: QueryImage,
    prototypes: RegionPrototypes,
    nets: Networks,
    tuning: Regions,
) -> list[Look]:
    """As `look_at`, for crops that may be turned or slanted."""
    if not frames:
        return []
    settings, looks, size = tuning.verification, [], query.picture.shape[1::-1]
    crops = [crop(query.picture, frame, tuning.exposure) for frame, _ in frames]
    coarse, sharp = settings.detail
    penalty = np.array([0, *[settings.turn_penalty] * 3], np.float32)
    for (frame, expected), pixels, searched, cells in zip(frames, crops, *nets.look(crops), strict=True):
        rough = (prototypes.looks @ (CENTRED @ cells)).max(1)
        rough[expected] = np.inf
        shortlist = np.argsort(-rough)[: settings.shortlist]
        # Only the cells that are like an object are pooled, so that what hides it or lies beside it is left out.
        heat = Heat.of(searched.reshape(CROP_CELLS, CROP_CELLS, -1), prototypes.search[:, shortlist], tuning.search)
        excess = heat.maps.reshape(len(shortlist), -1) - settings.edge * heat.peaks[:, None]
        insides = 1 / (1 + np.exp(-settings.edge_sharpness * excess))
        features = unit(pooling(insides) @ cells)
        rank = int(((prototypes.looks[shortlist] @ features[..., None])[..., 0] - penalty).max(1).argmax())

        feature, in_crop = features[rank], heat.box(rank, settings.box_level, tuning.search)
        box, core = (
            uncrop(in_crop, frame, size),
            uncrop(heat.box(rank, settings.core_level, tuning.search), frame, size),
        )
        cosines = prototypes.looks @ feature - penalty
        whitened = (prototypes.whitened_looks @ prototypes.look_whitening(feature) - penalty).max(1)
        side = min(box.area * np.prod(size), in_crop.area * abs(np.linalg.det(frame[:, :2]))) ** 0.5
        harm = np.interp(box.side, settings.blur_sizes, (1, settings.blur_on_large))
        evidence = evidence_of(
            len(prototypes),
            cosine=cosines.max(1),
            whitened=whitened,
            nearest=np.maximum(prototypes.look_views.nearest(feature), cosines.max(1)),
            colour=prototypes.palettes.nearest(palette(pixels, insides[rank])),
            size=np.clip(np.log(side / sharp), np.log(coarse / sharp), 0),
            blur=np.interp(query.focus, settings.focus, (1, 0)) * harm,
            pack=prototypes.labels.packs,
            kin=prototypes.labels.kin,
            look_alike=prototypes.labels.look_alike,
            must_read=prototypes.labels.must_read,
        )
        leader = int((cosines.max(1) + whitened).argmax())
        relative, turns = frame / np.array(size)[:, None], int(cosines[leader].argmax())
        looks.append(Look(relative, box, core, in_crop, insides[rank], feature, leader, turns, evidence))
    return looks

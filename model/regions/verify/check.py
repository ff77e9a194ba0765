"""A check: the verifier, keypoints and reading see what a look saw, in the full picture. It costs twenty looks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import Regions
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import CROP_CELLS, crop, pooling, uncrop
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.verify.evidence import COLUMN, Evidence, evidence_of
from whatsit.model.regions.verify.keypoints import Keypoints, Match, match
from whatsit.model.regions.verify.look import Look, look_at, look_through
from whatsit.model.regions.verify.patches import Patches, paired
from whatsit.model.regions.verify.read import read
from whatsit.model.similarity import unit


@dataclass(frozen=True)
class Check:
    evidence: Evidence
    box: Box
    """Where the thing that it saw is. Its best crop may be another than that of the look that it began from."""
    text: tuple[str, ...] = ()


def check(
    looks: Sequence[Look], query: QueryImage, prototypes: RegionPrototypes, nets: Networks, tuning: Regions, most: int
) -> list[Check]:
    """All kinds of evidence for each look. `most` is the budget of taught keypoints to match."""
    matches = [_match_prints(look, query, prototypes, tuning, most) for look in looks]
    looks = [_best_framed(*pair, query, prototypes, nets, tuning) for pair in zip(looks, matches, strict=True)]
    size = np.array(query.picture.shape[1::-1])[:, None]
    upright = [np.rot90(crop(query.picture, look.frame * size, tuning.exposure), -look.turns) for look in looks]
    encoded, results = (nets.verifier(np.array(upright)), nets.look(upright)[1]), []
    for look, found, by_verifier, by_backbone in zip(looks, matches, *encoded, strict=True):
        inside = np.rot90(look.inside.reshape(CROP_CELLS, -1), -look.turns).ravel()
        feature = unit(pooling(inside) @ by_verifier)
        whitened = prototypes.whitened_verifier @ prototypes.verifier_whitening(feature)
        evidence = evidence_of(len(prototypes), verifier=prototypes.verifier @ feature, verifier_whitened=whitened)
        seen = Patches.of(by_verifier, by_backbone, inside, tuning.matching)
        for index in np.argsort(-whitened - look.evidence[:, COLUMN["whitened"]])[: tuning.matching.objects]:
            pairs = paired(seen, Patches.from_tensors(prototypes.objects[index]), tuning.matching)
            evidence[index, [COLUMN["verifier_pairs"], COLUMN["backbone_pairs"]]] = pairs
        for index, one in found.items():
            evidence[index, COLUMN["print"]] = np.log(one.inliers / tuning.keypoints.fewest_inliers)
            evidence[index, COLUMN["share"]] = one.share
        from_label, text = read(look, found, query, prototypes.labels, nets.ocr, tuning.reading)
        results.append(Check(look.evidence + evidence + from_label, look.box, text))
    return results


def _match_prints(
    look: Look, query: QueryImage, prototypes: RegionPrototypes, tuning: Regions, most: int
) -> dict[int, Match]:
    """In a wider region, since what looks most like a book may be only the picture on its cover."""
    likeliest, settings = np.argsort(-look.evidence[:, COLUMN["whitened"]]), tuning.keypoints
    affordable = likeliest[np.cumsum(prototypes.keypoints[likeliest]) <= most].tolist()
    if not affordable:
        return {}
    region = look.region.grown(settings.margin).at_least(settings.least_region, settings.least_region)
    seen = Keypoints.detect(query.picture, region, settings.most, settings)
    size, matches = query.picture.shape[1::-1], {}
    for index in affordable:
        found = match(prototypes.prints[index], seen, settings)
        if found and uncrop(WHOLE, found.frame, size).holds_centre_of(look.box):  # Or it is a neighbour's print.
            matches[index] = found
    return matches


def _best_framed(
    look: Look, matches: dict[int, Match], query: QueryImage, objects: RegionPrototypes, nets: Networks, tuning: Regions
) -> Look:
    """The verifier is too slow to try several crops, so the backbone picks one.

    It tries wider crops, one that is centred on the thing, one of its core, and one that is turned and slanted as a
    matching print is.
    """
    boxes = [look.box.grown(share) for share in tuning.verification.wider]
    boxes += [look.box] if look.box.iou(look.region) < tuning.verification.well_framed else []
    boxes += [look.core.grown(0.1)] if look.core.area < tuning.verification.small_core * look.box.area else []
    others = look_at([(box, look.leader) for box in boxes], query, objects, nets, tuning) if boxes else []
    best = max(matches, key=lambda index: matches[index].inliers, default=None)
    if best is not None and matches[best].inliers >= tuning.keypoints.aligning:
        others += look_through([(matches[best].frame, best)], query, objects, nets, tuning)

    def is_the_same_thing(other: Look) -> bool:
        """Or it is a neighbour, whose evidence would be given to this track."""
        is_whole_or_part = other.leader == look.leader and other.box.mostly_overlaps(look.box)
        return is_whole_or_part or other.box.on_one_thing(look.box, tuning.tracking.similar_size)

    return max([look, *filter(is_the_same_thing, others)], key=lambda one: one.cosine)

"""A check: the verifier, keypoints and reading see what a look saw, in the full picture. It costs twenty looks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whatsit.model.box import WHOLE
from whatsit.model.checkpoint import Regions
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import CROP_CELLS, crop, pooling, uncrop
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.verify.evidence import COLUMN, Evidence, evidence_of
from whatsit.model.regions.verify.keypoints import Keypoints, Match, match
from whatsit.model.regions.verify.look import Look, look_through
from whatsit.model.regions.verify.read import read
from whatsit.model.similarity import unit


@dataclass(frozen=True)
class Check:
    evidence: Evidence
    text: tuple[str, ...] = ()


def check(
    looks: Sequence[Look], query: QueryImage, prototypes: RegionPrototypes, nets: Networks, tuning: Regions, most: int
) -> list[Check]:
    """All kinds of evidence for each look. `most` is the budget of taught keypoints to match."""
    matches = [_match_prints(look, query, prototypes, tuning, most) for look in looks]
    looks = [_aligned(*pair, query, prototypes, nets, tuning) for pair in zip(looks, matches, strict=True)]
    size = np.array(query.picture.shape[1::-1])[:, None]
    upright = [np.rot90(crop(query.picture, look.frame * size), -look.turns) for look in looks]
    results = []
    for look, found, patches in zip(looks, matches, nets.verifier(np.array(upright)), strict=True):
        feature = unit(pooling(np.rot90(look.inside.reshape(CROP_CELLS, -1), -look.turns).ravel()) @ patches)
        whitened = prototypes.whitened_verifier @ prototypes.verifier_whitening(feature)
        evidence = evidence_of(len(prototypes), verifier=prototypes.verifier @ feature, verifier_whitened=whitened)
        for index, one in found.items():
            evidence[index, COLUMN["print"]] = np.log(one.inliers / tuning.keypoints.fewest_inliers)
            evidence[index, COLUMN["share"]] = one.share
        from_label, text = read(look, found, query, prototypes.labels, nets.ocr, tuning.reading)
        results.append(Check(look.evidence + evidence + from_label, text))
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


def _aligned(
    look: Look, matches: dict[int, Match], query: QueryImage, objects: RegionPrototypes, nets: Networks, tuning: Regions
) -> Look:
    """Where a print matches, a look that is turned and slanted as the taught view was, if that fits better."""
    best = max(matches, key=lambda index: matches[index].inliers, default=None)
    if best is None or matches[best].inliers < tuning.keypoints.aligning:
        return look
    (aligned,) = look_through([(matches[best].frame, best)], query, objects, nets, tuning)
    return aligned if aligned.cosine > look.cosine and aligned.box.holds_centre_of(look.box) else look

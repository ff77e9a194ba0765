"""A check: the verifier, keypoints and reading see what a look saw, in the full picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import Regions
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import CROP_CELLS, crop, pooling, uncrop
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.verify.align import Aligner
from whatsit.model.regions.verify.evidence import COLUMN, Evidence, evidence_of
from whatsit.model.regions.verify.keypoints import Keypoints, Match, match
from whatsit.model.regions.verify.look import Look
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
    aligned = list(map(Aligner(query, prototypes, nets, tuning), looks, matches, strict=True))
    crops = (crop(lit.picture, look.frame_in(lit.picture), tuning.exposure) for look, lit in aligned)
    upright = [np.rot90(pixels, -look.turns) for pixels, (look, _) in zip(crops, aligned, strict=True)]
    encoded, results = (nets.verifier(np.array(upright)), nets.look(upright)[1]), []
    for (look, _), found, by_verifier, by_backbone in zip(aligned, matches, *encoded, strict=True):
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

"""Whether an object would be found: each of its views is recognised from the others, and its surroundings are tried."""

from collections.abc import Sequence

import numpy as np

from whatsit.model import advice
from whatsit.model.advice import Advice
from whatsit.model.checkpoint import Regions
from whatsit.model.picture import Floats, Picture
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import GREY, fit
from whatsit.model.regions.decide import Calibrator
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes, Whitening
from whatsit.model.regions.search import Heat, propose
from whatsit.model.regions.teach.outline import box_of
from whatsit.model.regions.verify.check import check
from whatsit.model.regions.verify.evidence import evidence_of
from whatsit.model.regions.verify.look import look_at
from whatsit.model.regions.verify.patches import Patches, paired
from whatsit.model.similarity import unit
from whatsit.model.tensors import Tensors

SEARCHED_AREA = 256 * 448
PLACES = 3
"""Of the surroundings, that are looked at."""


def rehearse(
    tensors: Tensors, pictures: Sequence[Picture], masks: Sequence[Picture], nets: Networks, tuning: Regions
) -> tuple[Advice, ...]:
    odds, count = Calibrator(tuning.calibrators.checked), len(tensors["verifier_views"])
    if count > 1:
        left_out = odds(np.concatenate([_left_out(tensors, number, tuning) for number in range(count)]))
        if np.median(left_out / (1 + left_out)) < tuning.teaching.found_again:
            return (advice.HARD_TO_FIND,)
    prototypes, query = RegionPrototypes.of([tensors], nets, tuning), QueryImage(_without(pictures[0], masks[0]))
    heat = Heat.of(nets.search(fit(query.picture, SEARCHED_AREA)[None])[0], prototypes.search, tuning.search)
    boxes = [one.box for one in propose([heat], tuning.stream, tuning.search, None)[:PLACES]]
    around = [(box, 0) for box in boxes if not box_of(masks[0]).holds_centre_of(box)]
    looks = look_at(around, query, prototypes, nets, tuning) if around else []
    likeliest = max(looks, key=lambda look: look.cosine, default=None)
    if likeliest is None or likeliest.cosine < tuning.verification.worth_a_check:
        return ()
    (checked,) = check([likeliest], query, prototypes, nets, tuning, 0)
    return (advice.LIKE_SURROUNDINGS,) if odds(checked.evidence)[0] > 1 else ()


def _left_out(tensors: Tensors, number: int, tuning: Regions) -> Floats:
    def cosines(name: str) -> tuple[float, float]:
        """With the nearest of the other views, and with their whitened mean."""
        own, others = tensors[name][number].astype(np.float32), np.delete(tensors[name], number, 0).astype(np.float32)
        whiten = Whitening.of([others], tuning.verification.damping)
        return float((others @ own).max()), float(whiten(own) @ whiten(unit(others.mean(0))))

    (nearest, whitened), verified = cosines("look_views"), cosines("verifier_views")[1]
    rest = [other for other in range(len(tensors["verifier_views"])) if other != number]
    seen, views = Patches.from_tensors(tensors, number), Patches.from_tensors(tensors, rest)
    by_verifier, by_backbone = paired(seen, views, tuning.matching)
    return evidence_of(
        1,
        nearest=nearest,
        whitened=whitened,
        colour=cosines("palettes")[0],
        verifier_whitened=verified,
        verifier_pairs=by_verifier,
        backbone_pairs=by_backbone,
    )


def _without(picture: Picture, mask: Picture) -> Picture:
    """A rectangle is painted out, since the object's own outline would look like it."""
    box, blank = box_of(mask).grown(0.1), picture.copy()
    blank[box.slices(picture.shape)] = GREY[:3]
    return blank

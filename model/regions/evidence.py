"""What one picture's looks and matches say of each object, as a few numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from model.regions.looks import Look
from model.regions.prints import Match
from model.regions.prototypes import RegionPrototypes

KINDS = {
    "cosine": "of its best look with its prototype",
    "nearest": "the cosine with the most similar of its teaching views",
    "whitened": "the cosine once what the user's objects share is damped",
    "colour": "the overlap of the look's colours with a view's",
    "print": "the log of the keypoints that match",
    "share": "of the keypoints at that place, those that match",
    "lead": "its merit less that of the best other object that claims the place",
    "rival_print": "the most `print` of another object that claims the place",
    "kin_here": "how alike the user's own objects are, among those that are like this place",
    "kin": "how alike the user's own objects are, among those that are like this one",
    "writing": "how much the object looks like plain writing, which only keypoints can tell apart",
    "objects": "from 0 for a user with one towards 1 for many: each is one more chance of a false alarm",
}
EVIDENCE = np.dtype([(kind, np.float32) for kind in KINDS])
Evidence = NDArray[np.void]
"""One record for each object."""

FROM_KEYPOINTS = ["print", "share", "rival_print"]
BLUR_ALLOWANCE = (0.22, 0.42), (1.17, 1.0)
"""From a shot's focus to a factor: blur lowers every cosine, the right one's and the wrong ones'. Set on sweeps."""
SAME_PLACE = 0.6
"""Of the smaller box."""


def best_looks(looks: Sequence[Look]) -> dict[int, tuple[Look, int]]:
    """For each object on some shortlist, the look that is most like it, and its place on that list."""
    entries = [(look, rank) for look in looks for rank in range(len(look.objects))]
    entries.sort(key=lambda entry: entry[0].cosine[entry[1]] + entry[0].whitened[entry[1]])
    return {int(look.objects[rank]): (look, rank) for look, rank in entries}


def gather(
    best: Mapping[int, tuple[Look, int]], matches: Mapping[int, Match], prototypes: RegionPrototypes, focus: float
) -> Evidence:
    evidence = np.zeros(len(prototypes.looks), EVIDENCE)
    evidence["kin"], evidence["writing"] = prototypes.kin, prototypes.writing
    evidence["objects"] = 1 - len(evidence) ** -0.5
    for index, found in matches.items():
        evidence["print"][index], evidence["share"][index] = np.log(found.inliers / 5), found.share
    for index, (look, rank) in best.items():
        for kind in ("cosine", "nearest", "whitened", "colour"):
            evidence[kind][index] = getattr(look, kind)[rank]

    seen = list(best)
    own, same = evidence[seen], _same_place([look for look, _ in best.values()])
    rivals = same & ~np.eye(len(seen), dtype=bool)
    merit = (own["cosine"] + own["whitened"]) / 2 + 0.15 * np.log1p(np.exp(own["print"]) / 4) - 0.03
    evidence["lead"][seen] = np.minimum(merit - np.maximum((rivals * merit).max(1), 0.2), 0.25)
    evidence["rival_print"][seen] = (rivals * own["print"]).max(1)
    evidence["kin_here"][seen] = (same * (own["cosine"] > 0.5) * prototypes.twins[seen]).max(1)
    allowance = np.interp(focus, *BLUR_ALLOWANCE)
    for kind in ("cosine", "nearest", "whitened"):
        evidence[kind] *= allowance
    return evidence


def _same_place(looks: Sequence[Look]) -> NDArray[np.bool_]:
    boxes = np.array([(look.box.x, look.box.y, look.box.width, look.box.height) for look in looks])
    corner, size = boxes[:, :2], boxes[:, 2:]
    far = corner + size
    shared = (np.minimum(far[:, None], far) - np.maximum(corner[:, None], corner)).clip(0).prod(-1)
    return np.asarray(shared > SAME_PLACE * np.minimum(size.prod(1)[:, None], size.prod(1)))

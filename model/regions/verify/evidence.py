"""What a look and a check say of each object, as a few numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FROM_LOOK = {
    "cosine": "between the backbone's feature of the thing and the object's prototype",
    "whitened": "the same cosine, once what the user's objects share is damped",
    "nearest": "the cosine with the most similar of the object's teaching views",
    "colour": "the overlap of the thing's colours with those of the most similar view",
    "size": "the log of its size in pixels: 0 for a thing that shows all its detail, and less for a smaller one",
    "blur": "from 0 for a sharp picture to 1 for a small thing in one that is too blurred to trust",
    "pack": "1 if the object has a good deal of print amid artwork",
    "kin": "from 0 to 1, how surely there are other packs of its make: among the user's objects, or in the picture",
    "look_alike": "from 0 to 1, how much one of those among the user's objects looks like it",
}
FROM_CHECK = {
    "verifier": "the cosine between the verifier's feature of the thing and the object's prototype",
    "verifier_whitened": "the same cosine, once what the user's objects share is damped",
    "verifier_pairs": "how well the verifier's patches of the thing pair off with those of the object's views",
    "backbone_pairs": "the same for the backbone's patches",
    "print": "the log of the number of keypoints that match",
    "share": "of the keypoints on the thing, those that match",
    "words": "of the letters of the object's prominent words, those that were read in their places. A few say less",
    "strange": "of the letters that were read on the thing, those in words that the object doesn't have",
}
RULES = {
    "must_read": "1 if the object can't be present until its label has been read",
    "label": "1 if what was read confirms the object, and -1 if it rules it out",
}
"""These are not weighed. They overrule the odds."""
FROM_RIVALS = {
    "rival_cosine": "by how much the best other object's `cosine` for the same thing is over a floor",
    "rival_verifier": "the same for `verifier_whitened`",
    "rival_print": "the same for `print`: two objects that match one thing share their artwork",
}
KINDS = FROM_LOOK | FROM_CHECK | FROM_RIVALS | RULES

Evidence = NDArray[np.float32]
"""(..., objects, kinds). A look leaves the kinds that it doesn't give at 0."""

COLUMN = {kind: number for number, kind in enumerate(KINDS)}


def evidence_of(count: int, /, **values: Any) -> Evidence:
    evidence = np.zeros((count, len(KINDS)), np.float32)
    for kind, value in values.items():
        evidence[:, COLUMN[kind]] = value
    return evidence

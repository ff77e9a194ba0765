"""From evidence to the chance that an object is there: it has to pass three tests, each a logistic one."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from model.errors import CheckpointError
from model.picture import Floats
from model.regions.evidence import Evidence

TESTS: dict[str, dict[str, int]] = {
    # Is something like it there at all?
    "there": {"cosine": 1, "nearest": 1, "objects": -1},
    # Is it this one? Someone who owns look-alikes is likely to meet more of them, so it is asked more strictly.
    "this": dict.fromkeys(("nearest", "whitened", "colour", "print", "share", "lead"), 1)
    | dict.fromkeys(("kin_here", "kin", "rival_print"), -1),
    # If it is mostly writing, is it the same writing?
    "read": {"print": 1, "writing": -1},
}
"""The evidence that each test uses, and the sign that its weight must have."""


class Calibrator:
    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        if {test: set(kinds) for test, kinds in weights.items()} != {t: {*k, "bias"} for t, k in TESTS.items()}:
            raise CheckpointError("bad_checkpoint", "The checkpoint's calibrator doesn't fit this version of Whatsit.")
        self._weights = weights

    def __call__(self, evidence: Evidence) -> Floats:
        logs = np.zeros(evidence.shape, np.float32)
        for test, weights in self._weights.items():
            logs -= np.logaddexp(0, -weights["bias"] - sum(weights[kind] * evidence[kind] for kind in TESTS[test]))
        return cast(Floats, np.exp(logs))

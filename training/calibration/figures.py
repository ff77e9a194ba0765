"""The figures that docs/recognition.md defines, from the cases of one set."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from whatsit.model.regions.decide import Decider
from whatsit.training.calibration.trials import Case

FIGURES = ("top1", "pointed", "wrong", "found", "false", "led", "stray", "found1", "false1", "led1", "stray1")


def figures(cases: Sequence[Case], decider: Decider) -> dict[str, float]:
    """In percent. An object is pointed at only if one of its tracks is, which is a little stricter than the service."""
    tally: dict[str, list[bool]] = defaultdict(list)
    for case in cases:
        verdict, shown = decider(case.claims), list(case.shown)
        raised, absent = verdict.present | verdict.possible, np.ones(len(verdict.present), bool)
        absent[[*shown, *case.unjudged]] = False
        if case.kind == "all" and shown:
            tally["top1"].append(verdict.confidence.argmax() in shown)
            tally["wrong"].append(bool(verdict.present[absent].any()))
            for index, truth in case.shown.items():
                if truth:
                    box = verdict.boxes.get(index)
                    tally["pointed"].append(box is not None and truth.holds_centre_of(box))
        elif case.kind in ("half", "one"):
            suffix = "1" if case.kind == "one" else ""
            tally["found" + suffix] += verdict.present[shown].tolist()
            tally["led" + suffix] += raised[shown].tolist()
            if absent.all():
                tally["false" + suffix].append(bool(verdict.present.any()))
                tally["stray" + suffix].append(bool(raised.any()))
    return {name: 100 * float(np.mean(tally[name])) for name in FIGURES if tally[name]}

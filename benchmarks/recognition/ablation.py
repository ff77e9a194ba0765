"""What each step of `default` is worth: the same labelled photos, with one step taken out at a time.

python -m benchmarks.recognition.ablation DATA

Users have every second object. The calibrators are fitted again for each row, on all the sets but `siblings`. A figure
is `found` at the threshold that gives that set 5% false alarms, so that the rows compare. The last column is the mean
at one threshold for all, which gives the worst set 5%.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.media.reading import read_photo
from whatsit.model.picture import Floats
from whatsit.model.process.cores import cores
from whatsit.model.regions.decide import Decider
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.training.calibration.fitting import ALIKE, fit
from whatsit.training.calibration.flats import make_flats
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.passes import remembering
from whatsit.training.calibration.trials import Case, photo_trials

FALSE_ALARMS = 0.05
EVIDENCE = {
    "Nothing": (),
    "The verifier": ("verifier_whitened", "verifier_pairs", "rival_verifier"),
    "Matching patches": ("verifier_pairs", "backbone_pairs"),
    "Keypoints as evidence": ("share", "rival_print"),
    "The nearest view": ("nearest",),
    "Rivals": ("rival_cosine", "rival_verifier", "rival_print"),
}
"""These need no run of their own."""
TUNINGS: dict[str, dict[str, Any]] = {
    "FEAT": {},
    "Whitening": {"verification": {"damping": 0}},
    "Aligning a crop by its print": {"keypoints": {"aligning": 10**6}},
    "Reading": {"reading": {"lines": 0}},
    "A check's wider crop": {"verification": {"wider": ()}},
    "A check's crop of the core": {"verification": {"small_core": 0}},
    "Closer looks": {"photo": {"closer_looks": 0}},
    "Teaching turned": {"teaching": {"turned_views": 0}},
    "Teaching at several sizes": {"teaching": {"staged_views": 0}},
}


def scores(cases: Sequence[Case], decider: Decider) -> tuple[Floats, float]:
    """The confidences of the objects in view, and the threshold that keeps the limit of false alarms."""
    confidences = [decider(case.claims).confidence for case in cases]
    empty = [one.max() for one, case in zip(confidences, cases, strict=True) if not case.shown]
    shown = [one[index] for one, case in zip(confidences, cases, strict=True) for index in case.shown]
    return np.array(shown), float(np.quantile(empty, 1 - FALSE_ALARMS))


def show(step: str, cases: Mapping[str, Sequence[Case]], without: Sequence[str] = ()) -> None:
    tuning = Checkpoint.load("default").description.regions
    assert tuning
    signs = {kind: sign for kind, sign in ALIKE.items() if kind not in without}
    fitted = {name: own for name, own in cases.items() if name != "siblings"}
    calibrators = fit(fitted, tuning, made_up=["flats"], signs=signs)
    decider = Decider(tuning.model_copy(update={"calibrators": calibrators}))
    by_set = [scores(own, decider) for own in cases.values()]
    strictest = max(threshold for _, threshold in by_set)
    found = [np.mean(shown > threshold) for shown, threshold in by_set]
    found.append(np.mean([np.mean(shown > strictest) for shown, _ in by_set]))
    print(f"| {step} |", " | ".join(f"{100 * share:.0f}" for share in found), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the networks' outputs for the next run")
    parser.add_argument("--steps", nargs="+", choices=TUNINGS, default=TUNINGS, help="of those that need their own run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores()) as pool:
        clutter, things, siblings = (LabelledSet.read(given.data / name) for name in ("clutter", "things", "siblings"))
        flats = make_flats([read_photo(path, 640) for path in things.queries], Path(folder))
        sets = clutter.thinned(140), flats.thinned(100), siblings

        def run(step: str) -> dict[str, list[Case]]:
            checkpoint = Checkpoint.load("default").retuned(**TUNINGS.get(step, {}))
            recognizer = remembering(checkpoint, given.cache or Path(folder))
            assert isinstance(recognizer.pipeline, RegionPipeline)
            if step == "FEAT":
                recognizer.pipeline.networks = replace(recognizer.pipeline.networks, adapter=None)
            return {one.name: photo_trials(recognizer, one, pool, ["half"]) for one in sets}

        columns = ["Taken out", *(f"`{one.name}`" for one in sets), "One threshold"]
        print("|", " | ".join(columns), "|\n|" + "---|" * len(columns))
        whole = run("Nothing")
        for step, kinds in EVIDENCE.items():
            show(step, whole, kinds)
        for step in given.steps:
            show(step, run(step))


if __name__ == "__main__":
    main()

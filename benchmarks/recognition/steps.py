"""What each step of `default` is worth: the same labelled pictures, with one step taken out at a time.

python -m benchmarks.recognition.steps DATA
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from model.box import Box
from model.cores import cores
from model.media.reading import read_photo
from model.picture import Floats, Picture
from model.recognizer import Recognizer
from model.regions import teaching
from model.regions.calibrator import Calibrator
from model.regions.observing import Observation, observe_photo
from training.head.flats import make_flats
from training.head.trials import LabelledSet, Trial, figures, run_trials

PICTURES = 100
"""Of each set, at most."""
COLUMNS = (("clutter", "top1"), ("clutter", "iou50"), ("cartons", "top1"), ("things", "top1"), ("flats", "top1"))


def whole_views(views: Sequence[tuple[Picture, Box | None]], *_: Any) -> tuple[list[Picture], Floats]:
    return [np.full(picture.shape[:2], 255, np.uint8) for picture, _ in views], np.ones(len(views))


def near_only(studies: Sequence[teaching.Study], looks: Floats, tensors: Callable[..., Any] = teaching._tensors) -> Any:
    return tensors([replace(study, far=study.near[0]) for study in studies], looks)


def upright(studies: Sequence[teaching.Study], looks: Floats, tensors: Callable[..., Any] = teaching._tensors) -> Any:
    return tensors([replace(one, looks=one.looks[[0] * 4], near=one.near[[0] * 4]) for one in studies], looks)


def search_only(*arguments: Any) -> Observation:
    seen = observe_photo(*arguments)
    for kind in ("cosine", "nearest", "whitened"):
        seen.evidence[kind] = seen.heat.peaks
    seen.evidence["lead"], seen.evidence["colour"], seen.looked[:] = 0, 1, False
    return seen


STEPS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "Nothing": nullcontext,
    "Finding the object while teaching": lambda: patch("model.regions.teaching.segment", whole_views),
    "Leaving out hands": lambda: patch("model.regions.masks.HAND", np.zeros(384, np.float32)),
    "Teaching at several sizes": lambda: patch("model.regions.teaching._tensors", near_only),
    "Teaching turned": lambda: patch("model.regions.teaching._tensors", upright),
    "The second look": lambda: patch("training.head.trials.observe_photo", search_only),
    "Keypoints": lambda: patch("model.regions.observing.match", lambda *_: None),
}
UNWEIGHTED = {"Colour": "colour", "Whitening": "whitened"}
"""These need no run of their own: their evidence is made the same for every object."""


def run(recognizer: Recognizer, sets: Sequence[LabelledSet], pool: Executor) -> dict[str, Trial]:
    return {labelled.name: run_trials(recognizer, labelled, pool, ["all"])[0] for labelled in sets}


def levelled(trial: Trial, kind: str) -> Trial:
    evidence = trial.evidence.copy()
    evidence[kind] = evidence[kind][trial.shown].mean()
    return replace(trial, evidence=evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, recognizer = parser.parse_args().data, Recognizer()
    assert recognizer.description.regions
    calibrator = Calibrator(recognizer.description.regions.calibrator)

    def show(step: str, trials: dict[str, Trial]) -> None:
        cells = (f"{figures([trials[name]], calibrator)[figure]:.0f}" for name, figure in COLUMNS)
        print(f"| {step} |", " | ".join(cells), "|", flush=True)

    print("| Taken out |", " | ".join(f"`{name}` {figure}" for name, figure in COLUMNS), "|")
    print("|---" * (1 + len(COLUMNS)) + "|")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores()) as pool:
        sets = [LabelledSet.read(data / name) for name in ("things", "clutter", "cartons")]
        sets.append(make_flats([read_photo(path, 640) for path in sets[0].queries], Path(folder)))
        sets = [replace(one, queries=dict(list(one.queries.items())[:PICTURES])) for one in sets]
        results = {}
        for step, without in STEPS.items():
            with without():
                results[step] = run(recognizer, sets, pool)
            show(step, results[step])
    for step, kind in UNWEIGHTED.items():
        show(step, {name: levelled(trial, kind) for name, trial in results["Nothing"].items()})


if __name__ == "__main__":
    main()

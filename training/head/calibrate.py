"""Fit a checkpoint's calibrator on labelled sets, and show how each set fares when it is left out.

python -m training.head.calibrate default SET... --only-test SET --plot reliability.png
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from model.checkpoint import Checkpoint
from model.cores import cores
from model.media.reading import read_photo
from model.recognizer import Recognizer
from model.regions.calibrator import Calibrator
from training.head.fitting import Trials, Weights, fit
from training.head.flats import make_flats
from training.head.trials import FIGURES, LabelledSet, figures, run_trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    parser.add_argument("sets", nargs="+", type=Path, help="the first also lends its pictures to made-up covers")
    parser.add_argument(
        "--one-photo", type=Path, nargs="*", default=[], help="sets to fit on again, from one photo each"
    )
    parser.add_argument(
        "--look-alikes", nargs="*", default=[], help="names of sets that may have twice the false alarms"
    )
    parser.add_argument("--only-test", type=Path, nargs="*", default=[], help="sets to report and never fit on")
    parser.add_argument("--plot", type=Path, help="where to write the reliability plot")
    parser.add_argument("--out", type=Path, help="where to write the checkpoint with its new calibrator")
    arguments = parser.parse_args()

    recognizer = Recognizer(arguments.checkpoint)
    sets = [LabelledSet.read(root) for root in arguments.sets]
    for labelled in map(LabelledSet.read, arguments.one_photo):
        first = {name: files[:1] for name, files in labelled.teach.items()}
        sets.append(replace(labelled, name=f"{labelled.name}, one photo", teach=first))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores()) as pool:
        sets.append(make_flats([read_photo(path, 640) for path in sets[0].queries], Path(folder)))
        trials = {one.name: run_trials(recognizer, one, pool) for one in sets}
        unseen = {root.name: run_trials(recognizer, LabelledSet.read(root), pool) for root in arguments.only_test}
    weights = report(trials, unseen, {one.name: set(one.teach) for one in sets}, arguments.look_alikes, arguments.plot)
    if arguments.out:
        with_calibrator(Checkpoint.load(arguments.checkpoint), weights).save(arguments.out)


def report(
    trials: Trials, unseen: Trials, objects: Mapping[str, set[str]], look_alikes: Sequence[str], plot: Path | None
) -> Weights:
    """Sets that teach the same objects are left out together."""
    weights = fit(trials, look_alikes)
    print("[model.regions.calibrator]")
    for test, numbers in weights.items():
        print(test, "= {", ", ".join(f"{kind} = {weight}" for kind, weight in numbers.items()), "}")
    left_out = dict.fromkeys(unseen, weights)
    for name in trials:
        left_out[name] = fit({other: trials[other] for other in trials if objects[other] != objects[name]}, look_alikes)
    everything = {**trials, **unseen}
    fitted = dict.fromkeys(trials, weights)
    for title, chosen in (("Fitted on", fitted), ("Left out", left_out)):
        print(f"\n| {title} | {' | '.join(FIGURES)} |\n|---|{'---|' * len(FIGURES)}")
        for name, own in chosen.items():
            row = figures(everything[name], Calibrator(own))
            print(f"| {name} |", " | ".join(f"{row[key]:.1f}" if key in row else "" for key in FIGURES), "|")
    if plot:
        draw_reliability(everything, {"fitted on every set": fitted, "each set left out": left_out}, plot)
    return weights


def draw_reliability(trials: Trials, curves: Mapping[str, Mapping[str, Weights]], path: Path) -> None:
    figure = Figure((4.6, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="share that was there", xlim=(0, 1), ylim=(0, 1.02))
    axes.plot((0, 1), (0, 1), ":", color="grey")
    for label, chosen in curves.items():
        users = [
            (Calibrator(own), trial) for name, own in chosen.items() for trial in trials[name] if trial.kind != "all"
        ]
        confidence = np.concatenate([calibrator(trial.evidence).ravel() for calibrator, trial in users])
        shown = np.concatenate([trial.shown.ravel() for _, trial in users])
        bins = np.minimum(confidence * 10, 9).astype(int)
        counts = np.maximum(np.bincount(bins), 1)
        axes.plot(np.bincount(bins, confidence) / counts, np.bincount(bins, shown) / counts, "o-", label=label)
    axes.legend()
    figure.savefig(path, dpi=110)


def with_calibrator(checkpoint: Checkpoint, weights: Weights) -> Checkpoint:
    assert checkpoint.description.regions
    regions = checkpoint.description.regions.model_copy(update={"calibrator": weights})
    return replace(checkpoint, description=checkpoint.description.model_copy(update={"regions": regions}))


if __name__ == "__main__":
    main()

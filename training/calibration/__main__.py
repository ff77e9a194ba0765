"""Fit a checkpoint's calibrators on labelled sets, and show how each set fares when it is left out of the fit.

python -m whatsit.training.calibration default SET... --sweeps SET --only-test SET --out calibrated.safetensors
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.errors import CheckpointError, WhatsitError
from whatsit.model.media.reading import read_photo
from whatsit.model.process.cores import cores
from whatsit.model.regions.decide import Decider
from whatsit.model.tuning import Calibrators
from whatsit.training.calibration.blurred import make_blurred
from whatsit.training.calibration.figures import FIGURES, figures
from whatsit.training.calibration.fitting import NO_TEST, fit
from whatsit.training.calibration.flats import make_flats
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.passes import remembering
from whatsit.training.calibration.trials import KINDS, Case, photo_trials, sweep_trials

SWEEPS = 24
MOST_OF_MINOR = 100
"""Queries of the made-up set and of a set of twins, which are slow and set only a few weights."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    parser.add_argument("sets", nargs="+", type=Path, help="the first is also blurred, and printed on made-up covers")
    parser.add_argument("--sweeps", type=Path, help="a set with boxes, to simulate hand-held sweeps across")
    parser.add_argument("--twins", nargs="*", default=[], help="names of sets whose objects differ only in their print")
    parser.add_argument("--only-test", type=Path, nargs="*", default=[], help="sets to report and never fit on")
    parser.add_argument("--most", type=int, default=140, help="queries of each set (default: %(default)s)")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the slow networks' outputs for the next run")
    parser.add_argument("--plot", type=Path, help="where to write the reliability plot")
    parser.add_argument("--out", type=Path, help="where to write the checkpoint with its new calibrators")
    return parser.parse_args()


def main() -> None:
    given = parse()
    checkpoint = Checkpoint.load(given.checkpoint)
    if not checkpoint.description.regions:
        raise CheckpointError("bad_checkpoint", f"{given.checkpoint} judges whole frames, and has no calibrators.")
    sets, unseen = ([LabelledSet.read(root) for root in roots] for roots in (given.sets, given.only_test))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores()) as pool:
        recognizer = remembering(checkpoint, given.cache or Path(folder))
        sets.append(make_blurred(sets[0].thinned(given.most), Path(folder)))
        sets.append(make_flats([read_photo(path, 640) for path in sets[0].queries], Path(folder)))
        most = dict.fromkeys([*given.twins, sets[-1].name], min(given.most, MOST_OF_MINOR))
        cases = {
            one.name: photo_trials(
                recognizer,
                one.thinned(most.get(one.name, given.most)),
                pool,
                KINDS if one in sets and one.name not in given.twins else KINDS[:-1],
            )
            for one in sets + unseen
        }
        objects = {one.name: set(one.teach) for one in sets}
        if given.sweeps:
            swept = LabelledSet.read(given.sweeps)
            cases["sweeps"], objects["sweeps"] = sweep_trials(recognizer, swept, pool, SWEEPS), set(swept.teach)

    fit_to = partial(fit, tuning=checkpoint.description.regions, twins=given.twins, made_up=[sets[-1].name])
    calibrators = fit_to({name: cases[name] for name in objects})
    print("[model.regions.calibrators]")
    for test, numbers in calibrators:
        print(test, "= {", ", ".join(f"{kind} = {weight}" for kind, weight in numbers.items()), "}")
    fitted = dict.fromkeys(objects, _decider(checkpoint, calibrators))
    left_out = {one.name: _decider(checkpoint, calibrators) for one in unseen}
    for name, own in objects.items():  # Sets that teach the same objects are left out together.
        others = {other: cases[other] for other in objects if objects[other] != own}
        without = fit_to(others)
        if not others.keys() & given.twins:  # The checkpoint's own test among kin has seen them.
            without = without.model_copy(update={"kin": NO_TEST})
        left_out[name] = _decider(checkpoint, without)
    for title, deciders in (("Fitted on", fitted), ("Left out", left_out)):
        print(f"\n| {title} | {' | '.join(FIGURES)} |\n|---|{'---|' * len(FIGURES)}")
        for name, decider in deciders.items():
            row = figures(cases[name], decider)
            print(f"| `{name}` |", " | ".join(f"{row[key]:.1f}" if key in row else "" for key in FIGURES), "|")
    if given.plot:
        draw_reliability(cases, {"fitted on every set": fitted, "each set left out": left_out}, given.plot)
    if given.out:
        checkpoint.retuned(calibrators=calibrators.model_dump()).save(given.out)


def _decider(checkpoint: Checkpoint, calibrators: Calibrators) -> Decider:
    regions = checkpoint.description.regions
    assert regions
    return Decider(regions.model_copy(update={"calibrators": calibrators}))


def draw_reliability(
    cases: Mapping[str, Sequence[Case]], curves: Mapping[str, Mapping[str, Decider]], path: Path
) -> None:
    figure = Figure((4.6, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="share that was there", xlim=(0, 1), ylim=(0, 1.02))
    axes.plot((0, 1), (0, 1), ":", color="grey")
    for label, deciders in curves.items():
        confidence, shown = np.array(
            [
                (value, index in case.shown)
                for name, decider in deciders.items()
                for case in cases[name]
                for index, value in enumerate(decider(case.claims).confidence)
                if index not in case.unjudged
            ]
        ).T
        bins = np.minimum(confidence * 10, 9).astype(int)
        counts = np.maximum(np.bincount(bins), 1)
        axes.plot(np.bincount(bins, confidence) / counts, np.bincount(bins, shown) / counts, "o-", label=label)
    axes.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    try:
        main()
    except WhatsitError as error:
        raise SystemExit(error.message) from None

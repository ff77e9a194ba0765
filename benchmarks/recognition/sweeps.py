"""How a stream fares on simulated hand-held sweeps.

python -m benchmarks.recognition.sweeps DATA/clutter

The user has taught every second object. The camera crosses three pictures laid side by side, and only the middle one
shows a taught object. The calibrators were fitted on sweeps across the other half of the objects.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from whatsit.model.answer import Answer
from whatsit.model.process.cores import cores
from whatsit.model.recognizer import Recognizer
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.sweeps import Sweep, sweeps


def measure(runs: Sequence[tuple[Sweep, Sequence[Answer]]]) -> dict[str, float]:
    lists: list[list[int]] = [[] for _ in range(8)]
    found, pointed, wrong, led, swept, quick, released, flickers = lists
    for sweep, answers in runs:
        hits = [next((c for c in answer.candidates if c.present and c.id == sweep.name), None) for answer in answers]
        wrong += [any(c.present and c.id != sweep.name for c in answer.candidates) for answer in answers]
        in_view = [(hit, box) for hit, box in zip(hits, sweep.boxes, strict=True) if box]
        held = [hit is not None for hit, _ in in_view]
        found += held
        pointed += [box.holds_centre_of(hit.box) for hit, box in in_view if hit and hit.box]
        frames = zip(answers, sweep.boxes, strict=True)
        raised = ((c, box) for answer, box in frames for c in answer.candidates if c.present or c.possible)
        led.append(any(c.id == sweep.name and c.box and box and box.holds_centre_of(c.box) for c, box in raised))
        swept.append(any(held))
        if any(held):
            left = len(sweep.gone) - sweep.gone[::-1].index(False)
            quick.append(any(held[:4]))
            released.append(not any(hits[left + 7 :]))
            flickers.append(max(0, int(np.count_nonzero(np.diff([0, *held]) == 1)) - 1))
    tallies = {
        "Frames in view where it is found, %": found,
        "Of those, pointed at, %": pointed,
        "Frames with a wrong object, %": wrong,
        "Sweeps that lead to it, %": led,
        "Sweeps that find it, %": swept,
        "Of those, within 4 frames, %": quick,
        "Of those, let go within 8, %": released,
    }
    figures = {name: 100 * float(np.mean(values)) for name, values in tallies.items()}
    return figures | {"Times lost and found again, in 100 such sweeps": 100 * float(np.mean(flickers))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--sweeps", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    recognizer, labelled = Recognizer(), LabelledSet.read(arguments.set)
    taught = list(labelled.teach)[::2]
    memory = recognizer.remember({name: one for name, one in labelled.learn(recognizer).items() if name in taught})
    made = list(sweeps(labelled, taught, arguments.sweeps, arguments.seed))

    def stream(sweep: Sweep) -> list[Answer]:
        watcher = recognizer.watch()
        return [watcher.see(memory, frame) for frame in sweep.frames]

    with ThreadPoolExecutor(cores()) as pool:
        results = measure(list(zip(made, pool.map(stream, made), strict=True)))
    print("| Figure | Value |\n|---|---|")
    for name, value in results.items():
        print(f"| {name} | {value:.1f} |")


if __name__ == "__main__":
    main()

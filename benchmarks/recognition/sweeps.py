"""How a stream fares on simulated hand-held sweeps, against the same frames one at a time.

python -m benchmarks.recognition.sweeps DATA/clutter

The user has taught every second object. The camera crosses three pictures laid side by side, and only the middle one
shows a taught object.
"""

import argparse
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from model.answer import Answer
from model.box import Box
from model.cores import cores
from model.media import jpeg
from model.media.reading import read_photo
from model.picture import Picture, resize
from model.recognizer import Recognizer
from training.head.trials import LabelledSet

WIDTH, HEIGHT, SCENE_HEIGHT = 640, 360, 480
SHUTTER = 0.4
"""The share of a frame's movement that smears it."""


@dataclass(frozen=True)
class Sweep:
    name: str
    frames: list[Picture]
    boxes: list[Box | None]
    """Where the object is wholly in view."""
    gone: list[bool]
    """Where none of it is."""


def sweeps(labelled: LabelledSet, taught: Sequence[str], count: int, seed: int) -> Iterator[Sweep]:
    draw = np.random.default_rng(seed)
    queries = labelled.queries
    showing = [(path, name, box) for path in queries for name, box in queries[path].items() if box and name in taught]
    empty = [path for path in queries if not queries[path].keys() & set(taught)]
    for index in draw.permutation(len(showing))[:count]:
        path, name, box = showing[index]
        left, right = (empty[number] for number in draw.integers(len(empty), size=2))
        room = np.hstack([resize(read_photo(one, WIDTH), WIDTH, SCENE_HEIGHT) for one in (left, path, right)])
        x, y, width, height = WIDTH * (1 + box.x), SCENE_HEIGHT * box.y, WIDTH * box.width, SCENE_HEIGHT * box.height
        speed, sweep = draw.uniform(16, 36), Sweep(name, [], [], [])
        start, stop = x - WIDTH - 4 * speed, x + width + 10 * speed
        for across in np.arange(start, stop, speed)[:: draw.choice([1, -1])]:
            down = np.clip(y + (height - HEIGHT) / 2 + draw.normal(0, 3), 0, SCENE_HEIGHT - HEIGHT)
            shift = np.array([[1, 0, -across], [0, 1, -down]])
            view = cv2.warpAffine(room, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
            smeared = np.asarray(cv2.blur(view, (max(1, round(SHUTTER * speed * draw.uniform(0.4, 1.3))), 1)), np.uint8)
            sweep.frames.append(jpeg.decode(jpeg.encode(smeared, 80)))
            whole = 0 <= x - across <= WIDTH - width
            place = Box((x - across) / WIDTH, (y - down) / HEIGHT, width / WIDTH, height / HEIGHT)
            sweep.boxes.append(place if whole else None)
            sweep.gone.append(not -width < x - across < WIDTH)
        yield sweep


def measure(runs: Sequence[tuple[Sweep, Sequence[Answer]]]) -> dict[str, float]:
    lists: list[list[int]] = [[] for _ in range(7)]
    found, pointed, wrong, swept, quick, released, flickers = lists
    for sweep, answers in runs:
        hits = [next((c for c in answer.candidates if c.present and c.id == sweep.name), None) for answer in answers]
        wrong += [any(c.present and c.id != sweep.name for c in answer.candidates) for answer in answers]
        in_view = [(hit, box) for hit, box in zip(hits, sweep.boxes, strict=True) if box]
        held = [hit is not None for hit, _ in in_view]
        found += held
        pointed += [box.holds_centre_of(hit.box) for hit, box in in_view if hit and hit.box]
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

    def alone(sweep: Sweep) -> list[Answer]:
        return [recognizer.watch().see(memory, frame) for frame in sweep.frames]

    with ThreadPoolExecutor(cores()) as pool:
        columns = [measure(list(zip(made, pool.map(way, made), strict=True))) for way in (stream, alone)]
    print("| | Stream | Each frame alone |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns), "|")


if __name__ == "__main__":
    main()

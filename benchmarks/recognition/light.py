"""A labelled set of photos in poor light, with brightening and without.

python -m benchmarks.recognition.light DATA/clutter

Objects are taught from the set's own photos, and each half of them is one user's. A dim photo has 18 to 45% of its
levels, a tint that is up to a lamp's yellow, and noise. A backlit one is the same, with a white window in a corner.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from whatsit.model.box import Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.media.reading import read_photo
from whatsit.model.process.cores import cores
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.training.calibration.figures import figures
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.passes import remembering
from whatsit.training.calibration.trials import photo_trials

PHOTOS = 70
LAMP = np.array([1, 0.9, 0.75])
WINDOWS = Box(0, 0, 1 / 8, 1 / 2), Box(7 / 8, 0, 1 / 8, 1 / 2)
SHOWN = "found", "led", "false", "stray"


def darkened(labelled: LabelledSet, folder: Path, backlit: bool) -> LabelledSet:
    draw, queries = np.random.default_rng(0), {}
    for number, (path, shown) in enumerate(labelled.queries.items()):
        picture = read_photo(path, 1024)
        gains = np.exp(draw.uniform(np.log(0.18), np.log(0.45))) * LAMP ** draw.uniform(0, 1.3)
        noise = cv2.GaussianBlur(draw.normal(0, 3, picture.shape), (0, 0), 0.5)
        picture = (picture * gains + noise).clip(0, 255).astype(np.uint8)
        if backlit:
            window = min(WINDOWS, key=lambda one: sum(one.shared_area(box) for box in shown.values() if box))
            picture[window.slices(picture.shape)] = 250
        file = folder / f"{backlit}-{number}.jpg"
        Image.fromarray(picture).save(file, quality=88)
        queries[file] = shown
    return replace(labelled, queries=queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the networks' outputs for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores()) as pool:
        usual, shipped = LabelledSet.read(given.set).thinned(PHOTOS), Checkpoint.load("default")
        dim, backlit = (darkened(usual, Path(folder), window) for window in (False, True))
        print("| Light | Brightening |", " | ".join(SHOWN), "|\n|---|---|" + "---|" * len(SHOWN))
        for switch, checkpoint in (("On", shipped), ("Off", shipped.retuned(exposure={"most_gain": 1}))):
            recognizer = remembering(checkpoint, given.cache or Path(folder))
            assert isinstance(recognizer.pipeline, RegionPipeline)
            for light, labelled in (("Usual", usual), ("Dim", dim), ("Backlit", backlit)):
                row = figures(photo_trials(recognizer, labelled, pool, ["half"]), recognizer.pipeline.decider)
                print(f"| {light} | {switch} |", " | ".join(f"{row[name]:.1f}" for name in SHOWN), "|", flush=True)


if __name__ == "__main__":
    main()

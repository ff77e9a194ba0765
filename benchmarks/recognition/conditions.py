"""A labelled set of photos under poor conditions, with the step that mends each one and without it.

python -m benchmarks.recognition.conditions DATA/clutter

Objects are taught from the set's own photos, and each half of them is one user's. Only the queries are altered.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.media.reading import read_photo
from whatsit.model.picture import Floats, Picture, shrink
from whatsit.model.process.cores import cores
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.training.calibration.blurred import blurred
from whatsit.training.calibration.figures import figures
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.passes import remembering
from whatsit.training.calibration.trials import photo_trials
from whatsit.training.seeds import Random

PHOTOS = 70
LAMP = np.array([1, 0.9, 0.75])
WINDOWS = Box(0, 0, 1 / 8, 1 / 2), Box(7 / 8, 0, 1 / 8, 1 / 2)
SHOWN = "found", "led", "false", "stray"

Alteration = Callable[[Picture, Sequence[Box], Random], Picture | Floats]
"""From a photo and the boxes of its objects."""


def dim(picture: Picture, _: Sequence[Box], draw: Random) -> Floats:
    """It has 18 to 45% of its levels, a tint that is up to a lamp's yellow, and noise."""
    gains = np.exp(draw.uniform(np.log(0.18), np.log(0.45))) * LAMP ** draw.uniform(0, 1.3)
    return np.asarray(picture * gains + cv2.GaussianBlur(draw.normal(0, 3, picture.shape), (0, 0), 0.5), np.float32)


def backlit(picture: Picture, boxes: Sequence[Box], draw: Random) -> Floats:
    """It is dim, with a white window in a corner."""
    dark, window = dim(picture, boxes, draw), min(WINDOWS, key=lambda one: sum(map(one.shared_area, boxes)))
    dark[window.slices(picture.shape)] = 250
    return dark


def tinted(picture: Picture, _: Sequence[Box], draw: Random) -> Floats:
    """It is as bright as before, but yellower or bluer. What was burnt out stays white."""
    gains = LAMP ** (draw.uniform(1, 1.8) * draw.choice([-1, 1]))
    return np.where(picture.min(2, keepdims=True) >= 250, picture, picture * gains / gains.mean()).astype(np.float32)


def veiled(picture: Picture, _: Sequence[Box], draw: Random) -> Floats:
    """Glare or a smudged lens covers 20 to 45% of it with light grey."""
    veil = draw.uniform(0.2, 0.45)
    return picture * np.float32(1 - veil) + np.float32(200 * veil)


def turned(picture: Picture, boxes: Sequence[Box], draw: Random) -> Picture:
    """By any angle, about the middle of its first object."""
    size = picture.shape[1::-1]
    turn = cv2.getRotationMatrix2D(np.multiply([*boxes, WHOLE][0].centre, size).tolist(), draw.uniform(0, 360), 1)
    return np.asarray(cv2.warpAffine(picture, turn, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def far(picture: Picture, _: Sequence[Box], draw: Random) -> Picture:
    """A close-up is shrunk to between 90 and 220 pixels, on a ground of its own mean colour."""
    small = shrink(picture, int(draw.integers(90, 220)))
    room = np.full((480, 640, 3), small.mean((0, 1)), np.uint8)
    room[200 : 200 + small.shape[0], 300 : 300 + small.shape[1]] = small
    return room


CONDITIONS: dict[str, tuple[Alteration, dict[str, Any] | None]] = {
    "Usual": (lambda picture, *_: picture, None),
    "Dim": (dim, {"exposure": {"most_gain": 1}}),
    "Backlit": (backlit, {"exposure": {"most_gain": 1}}),
    "Tinted": (tinted, {"light": {"gain": 1}}),
    "Veiled": (veiled, {"light": {"gain": 1}}),
    "Turned": (turned, {"verification": {"surely_upright": -1}}),
    "Blurred": (lambda picture, _, draw: blurred(picture, draw), None),
    "Far": (far, None),
}
"""Each with the tuning that switches its step off."""


def altered(labelled: LabelledSet, alteration: Alteration, folder: Path) -> LabelledSet:
    draw, queries = np.random.default_rng(0), {}
    for number, (path, shown) in enumerate(labelled.queries.items()):
        picture = alteration(read_photo(path, 1024), [box for box in shown.values() if box], draw)
        Image.fromarray(picture.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=88)
        queries[folder / f"{number}.jpg"] = shown
    return replace(labelled, queries=queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the networks' outputs for the next run")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores()) as pool:
        usual, shipped = LabelledSet.read(given.set).thinned(PHOTOS), Checkpoint.load("default")
        print("| Photos | Its step |", " | ".join(SHOWN), "|\n|---|---|" + "---|" * len(SHOWN))
        for name in given.conditions:
            alteration, off = CONDITIONS[name]
            labelled = altered(usual, alteration, Path(folder))
            for switch, changes in ({"On": {}, "Off": off} if off else {"": {}}).items():
                recognizer = remembering(shipped.retuned(**changes), given.cache or Path(folder))
                assert isinstance(recognizer.pipeline, RegionPipeline)
                row = figures(photo_trials(recognizer, labelled, pool, ["half"]), recognizer.pipeline.decider)
                print(f"| {name} | {switch} |", " | ".join(f"{row[kind]:.1f}" for kind in SHOWN), "|", flush=True)


if __name__ == "__main__":
    main()

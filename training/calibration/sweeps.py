"""Hand-held sweeps, simulated from labelled photos. The camera crosses three of them, laid side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from whatsit.model.box import Box
from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_photo
from whatsit.model.picture import Picture, resize
from whatsit.training.calibration.labelled import LabelledSet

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
    """Only the middle photo shows a taught object."""
    draw = np.random.default_rng(seed)
    showing, empty = labelled.showing(taught), labelled.without(taught)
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

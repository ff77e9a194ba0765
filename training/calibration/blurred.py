"""A labelled set's photos as a shaking or unfocused camera would take them.

Sweeps blur only small things that have no look-alike. Fitted on those alone, a calibrator forgives any blurred thing
its low scores, and names a blurred close-up of another backpack.
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from whatsit.model.media.reading import read_photo
from whatsit.model.picture import Picture
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.seeds import Random, random

SMEAR = 1 / 100, 1 / 30
"""The shortest and the longest, as shares of a photo's longer side."""


def make_blurred(labelled: LabelledSet, folder: Path) -> LabelledSet:
    name, queries = f"blurred-{labelled.name}", {}
    for number, (path, shown) in enumerate(labelled.queries.items()):
        file = folder / f"{name}-{number}.jpg"
        Image.fromarray(blurred(read_photo(path, 1024), random(0, name, number))).save(file, quality=90)
        queries[file] = shown
    return LabelledSet(name, labelled.teach, queries)


def blurred(picture: Picture, draw: Random) -> Picture:
    """Smeared along a line, or one time in three over a smaller disc."""
    reach = max(1, round(max(picture.shape[:2]) * draw.uniform(*SMEAR) / 2))
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    if draw.random() < 1 / 3:
        cv2.circle(kernel, (reach, reach), round(0.6 * reach), 1, cv2.FILLED)
    else:
        angle = draw.uniform(0, np.pi)
        x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
        cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), 1)
    return np.asarray(cv2.filter2D(picture, -1, kernel / kernel.sum()), np.uint8)

"""A labelled set of made-up covers and cards, each taught from one scan and photographed askew.

None of the real sets has things that differ only in their writing, and the calibrator has to meet some.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from whatsit.model.box import Box
from whatsit.model.picture import Picture, resize
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.head.scenes import askew, lay, photograph
from whatsit.training.head.things import colour, writing
from whatsit.training.seeds import Random, random

OBJECTS, QUERIES = 40, 3
WIDTH, HEIGHT = 800, 600


def make_flats(photos: Sequence[Picture], folder: Path) -> LabelledSet:
    teach: dict[str, list[Path]] = {}
    queries: dict[Path, dict[str, Box | None]] = {}
    for number in range(OBJECTS):
        draw, name = random(0, "flat", number), f"flat-{number}"
        face = _face(photos[int(draw.integers(len(photos)))], draw, card=number % 3 == 0)
        teach[name] = [folder / f"{name}.jpg"]
        Image.fromarray(face[..., :3]).save(teach[name][0], quality=90)
        for query in range(QUERIES):
            ground = photos[int(draw.integers(len(photos)))]
            scene = resize(ground[: len(ground) // 2], WIDTH, HEIGHT).copy()
            corners = askew(face, draw, draw.normal(0, 0.25) + draw.choice([0, 0, 1, 2, 3]) * np.pi / 2)
            corners *= draw.uniform(0.5, 1) * min((WIDTH, HEIGHT) / np.ptp(corners, axis=0))
            lay(scene, face, corners + draw.normal((WIDTH / 2, HEIGHT / 2), 30))
            path = folder / f"{name}-{query}.jpg"
            Image.fromarray(photograph(_glare(scene, draw), draw)).save(path, quality=90)
            queries[path] = {name: None}
    return LabelledSet("flats", teach, queries)


def _face(photo: Picture, draw: Random, card: bool) -> Picture:
    width, height = (640, 400) if card else (int(draw.uniform(430, 640)), 640)
    words = resize(writing(draw), width, height)
    if card:
        return words
    face = resize(photo, width, height).copy() if draw.random() < 0.6 else np.full((height, width, 3), colour(draw))
    face[300:580, 80:360] = resize(photo, 280, 280) if face.std((0, 1)).max() < 1 else face[300:580, 80:360]
    ink = words[..., :3].mean(-1) < 150
    ink[int(draw.uniform(150, 300)) :] = False
    face[ink] = 240 if face[:300].mean() < 128 else 20
    return np.dstack([face.astype(np.uint8), words[..., 3]])


def _glare(scene: Picture, draw: Random) -> Picture:
    spot = np.zeros((30, 40), np.float32)
    spot[draw.integers(8, 22), draw.integers(10, 30)] = draw.uniform(0, 9000)
    light = cv2.resize(cv2.GaussianBlur(spot, (0, 0), 3), (WIDTH, HEIGHT)) + draw.normal(0, 5, (HEIGHT, WIDTH))
    return np.asarray((0.8 * scene + light[..., None]).clip(0, 255), np.uint8)

"""Clean videos and clutter videos, from still pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from whatsit.model.box import Box
from whatsit.model.picture import Picture, resize, shrink
from whatsit.training.generate.camera import Curve, film, hand_held, seen_box
from whatsit.training.seeds import Random

_EMPTY_CHANCE = 0.4
_SCENE_FRAMES = 3
"""A cluttered scene is this many frames across."""
_DISTRACTORS = 40


@dataclass(frozen=True)
class Footage:
    frames: list[Picture]
    present: list[bool]
    boxes: list[Box | None] | None = None


def clean_video(picture: Picture, count: int, size: int, rng: Random) -> Footage:
    """A pan over the picture. Some videos start or end on a bare surface, as when the camera isn't aimed yet."""
    scene = shrink(picture, round(1.2 * size * max(picture.shape[:2]) / min(picture.shape[:2])))
    height, width = scene.shape[:2]
    frames = film(scene, hand_held((width / 2, height / 2), 0.85 * min(width, height), 0.12, count, rng), size, rng)
    present = [True] * count
    if rng.random() < _EMPTY_CHANCE:
        length = int(count * rng.uniform(0.15, 0.4))
        surface = resize((rng.uniform(30, 210) + rng.uniform(-15, 15, (2, 2, 3))).astype(np.uint8), size, size)
        for index in range(length) if rng.random() < 0.5 else range(count - length, count):
            frames[index], present[index] = surface, False
    return Footage(frames, present)


def clutter_video(picture: Picture, others: Sequence[Picture], count: int, size: int, rng: Random) -> Footage:
    """The picture's middle, pasted among the middles of others. In some videos the camera loses it for a while."""
    side = _SCENE_FRAMES * size
    scene = cv2.GaussianBlur(resize(others[int(rng.integers(len(others)))], side, side), (0, 0), size / 60)
    for _ in range(_DISTRACTORS):
        x, y = rng.uniform(0, side, 2)
        _paste(scene, others[int(rng.integers(len(others)))], x, y, size * rng.uniform(0.2, 0.45), rng)
    outline = _paste(scene, picture, side / 2, side / 2, size * rng.uniform(0.5, 0.85), rng)
    poses = hand_held((side / 2, side / 2), size, 0.22, count, rng)
    if rng.random() < _EMPTY_CHANCE:
        # It sweeps in from one side, over the first third of the video.
        heading = rng.uniform(0, 2 * np.pi)
        away = size * (1.6 - np.arange(count) / (0.2 * count)).clip(0, 1)
        poses = [
            replace(pose, x=pose.x + far * np.cos(heading), y=pose.y + far * np.sin(heading))
            for pose, far in zip(poses, away, strict=True)
        ]
    boxes = [seen_box(outline, pose, size) for pose in poses]
    return Footage(film(np.asarray(scene, np.uint8), poses, size, rng), [box is not None for box in boxes], boxes)


def _paste(scene: cv2.typing.MatLike, picture: Picture, x: float, y: float, length: float, rng: Random) -> Curve:
    """Paste the picture's inscribed ellipse, turned, about (x, y). Returns its outline in the scene."""
    piece = shrink(picture, max(2, round(length)))
    height, width = piece.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 30), length / max(width, height))
    matrix[:, 2] += (x - width / 2, y - height / 2)
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ellipse = (1 + 0.96 * np.stack([np.cos(turn), np.sin(turn)], 1)) * (width / 2, height / 2)
    outline = np.asarray(cv2.transform(ellipse[None], matrix)[0], np.float64)
    mask = cv2.fillConvexPoly(np.zeros(scene.shape[:2], np.uint8), outline.round().astype(np.int32), (255,))
    cv2.copyTo(cv2.warpAffine(piece, matrix, mask.shape[::-1], borderMode=cv2.BORDER_REFLECT), mask, scene)
    return outline

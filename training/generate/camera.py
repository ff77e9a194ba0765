"""A hand-held camera, moved over a still picture."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from whatsit.model.box import Box
from whatsit.model.picture import Picture
from whatsit.training.seeds import Random

Curve = NDArray[np.float64]


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    """Where the camera points, in the scene's pixels."""
    span: float
    """How many of them fit across the frame."""
    angle: float

    def matrix(self, size: int) -> Curve:
        """From the scene's pixels to the frame's."""
        matrix = np.asarray(cv2.getRotationMatrix2D((self.x, self.y), self.angle, size / self.span), np.float64)
        matrix[:, 2] += (size / 2 - self.x, size / 2 - self.y)
        return matrix


def wander(frames: int, rng: Random) -> Curve:
    """A smooth curve within about ±1: a drift over the whole video, and a tremor."""
    time = np.arange(frames)
    periods = (frames * rng.uniform(0.8, 2), frames * rng.uniform(0.3, 0.6), rng.uniform(5, 9))
    waves = [np.sin(2 * np.pi * (time / period + rng.random())) for period in periods]
    return cast(Curve, np.array([0.65, 0.3, 0.05]) @ waves)


def hand_held(centre: tuple[float, float], span: float, reach: float, frames: int, rng: Random) -> list[Pose]:
    """About `centre`, straying by up to `reach` frame widths, and tilted as a phone is that its holder can't see."""
    x, y = (middle + reach * span * wander(frames, rng) for middle in centre)
    spans = span * 1.2 ** wander(frames, rng)
    angles = rng.normal(0, 25) + 12 * wander(frames, rng)
    return [Pose(*map(float, pose)) for pose in zip(x, y, spans, angles, strict=True)]


def film(scene: Picture, poses: list[Pose], size: int, rng: Random) -> list[Picture]:
    """Frames that are blurred along the camera's motion, under a light that drifts."""
    gains = rng.uniform(0.8, 1.15) + 0.1 * wander(len(poses), rng)
    frames = []
    for before, pose, gain in zip([poses[0], *poses], poses, gains, strict=False):
        start, end = before.matrix(size), pose.matrix(size)
        moments = [
            cv2.warpAffine(scene, end + share * (start - end), (size, size), borderMode=cv2.BORDER_REFLECT)
            for share in (0, 0.1, 0.2)
        ]
        frames.append(cast(Picture, cv2.convertScaleAbs(np.sum(moments, 0, np.uint16), alpha=gain / 3)))
    return frames


def seen_box(outline: Curve, pose: Pose, size: int) -> Box | None:
    """Around what is in view of an outline (points, 2) in the scene. None once under a fifth of it is."""
    points = (cv2.transform(outline[None], pose.matrix(size))[0] / size).astype(np.float32)
    inside = points.clip(0, 1)
    if cv2.contourArea(inside) < 0.2 * cv2.contourArea(points):
        return None
    (left, top), (right, bottom) = inside.min(0), inside.max(0)
    return Box(float(left), float(top), float(right - left), float(bottom - top))

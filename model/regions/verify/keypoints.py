"""Matching an object's print by keypoints: RootSIFT (Arandjelović and Zisserman, 2012), then one affine map.

This is what tells two cards or two cartons of one make apart, at any angle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from whatsit.model import tuning
from whatsit.model.box import Box
from whatsit.model.picture import Floats, Picture, resize
from whatsit.model.regions.crops import MARGIN
from whatsit.model.regions.verify.colour import chroma

STEP = 4
"""Descriptors are rounded to this. It is far under their noise, and lets them compress."""


@dataclass(frozen=True)
class Keypoints:
    points: Floats
    """(n, 6): x and y in the picture's pixels, size, angle, and the two numbers of chroma."""
    descriptors: NDArray[np.uint8]
    """(n, 128), of length 512."""
    extent: float
    """The longest side of the region that was searched."""

    @classmethod
    def detect(cls, picture: Picture, box: Box, most: int, settings: tuning.Keypoints) -> Self:
        rows, columns = box.slices(picture.shape)
        region = picture[rows, columns]
        extent = max(region.shape[:2])
        scale = min(settings.side / extent, 1.3)
        sized = resize(region, *(max(8, round(length * scale)) for length in region.shape[1::-1]))
        sift = cv2.SIFT.create(most, 3, settings.contrast)
        found, descriptors = sift.detectAndCompute(cv2.cvtColor(sized, cv2.COLOR_RGB2GRAY), None)
        if not found:
            return cls(np.zeros((0, 6), np.float32), np.zeros((0, 128), np.uint8), extent)
        points = np.array([(*point.pt, point.size, point.angle) for point in found[:most]])
        x, y = np.minimum(points[:, :2].round().astype(int), np.array(sized.shape[1::-1]) - 1).T
        colours = chroma(np.asarray(cv2.blur(sized, (3, 3))[y, x], np.uint8))
        points = points / (scale, scale, scale, 180 / np.pi) + (columns.start, rows.start, 0, 0)
        roots = 512 * np.sqrt(descriptors[:most] / np.maximum(descriptors[:most].sum(1, keepdims=True), 1))
        rounded = (STEP * (roots / STEP).round()).clip(0, 255).astype(np.uint8)
        return cls(np.hstack([points, colours]).astype(np.float32), rounded, extent)


@dataclass(frozen=True)
class Print:
    """The keypoints of one teaching view."""

    points: Floats
    descriptors: NDArray[np.uint8]
    on_object: NDArray[np.bool_]
    frame: Floats
    """The view's `framing` of the object."""
    view: int


@dataclass(frozen=True)
class Match:
    inliers: int
    """Keypoints of the picture that one view or another explains."""
    share: float
    """Of the picture's keypoints where the object would be."""
    frame: Floats
    """The best view's framing, carried into the picture: a crop by it looks like that view."""
    affine: Floats
    """From that view's pixels to the picture's."""
    view: int


def match(prints: Sequence[Print], seen: Keypoints, settings: tuning.Keypoints) -> Match | None:
    if len(seen.points) < settings.fewest_inliers:
        return None
    descriptors = seen.descriptors.T.astype(np.float32) / 512**2
    fits = [(*fit, view) for view in prints if (fit := _fit(view, seen, descriptors, settings))]
    if not fits:
        return None
    _, affine, best = max(fits, key=lambda fit: len(fit[0]))
    frame = (affine @ np.vstack([best.frame, (0, 0, 1)])).astype(np.float32)
    explained = len(np.unique(np.concatenate([inliers for inliers, _, _ in fits])))
    in_crop = np.linalg.solve(frame[:, :2], (seen.points[:, :2] - frame[:, 2]).T)
    covered = int(np.count_nonzero(np.abs(in_crop - 0.5).max(0) < 0.5 / MARGIN))
    share = explained / (max(covered, explained) + 2 * settings.fewest_inliers)
    return Match(explained, share, frame, affine, best.view)


def _fit(
    view: Print, seen: Keypoints, descriptors: Floats, settings: tuning.Keypoints
) -> tuple[NDArray[np.intp], Floats] | None:
    fewest = settings.fewest_inliers
    if len(view.points) < fewest:
        return None
    taught, found = _pairs(view.descriptors.astype(np.float32) @ descriptors, seen.points, settings)
    if len(taught) < fewest:
        return None
    tolerance = settings.reprojection * seen.extent
    agreeing = _consensus(view.points[taught], seen.points[found], tolerance, settings)
    taught, found = taught[agreeing], found[agreeing]
    if len(taught) < fewest:
        return None
    source, target = view.points[taught], seen.points[found]
    affine, inliers = cv2.estimateAffine2D(
        source[:, :2].copy(), target[:, :2].copy(), ransacReprojThreshold=tolerance, maxIters=200
    )
    if affine is None or not np.linalg.det(affine[:, :2]) > 0 or np.linalg.cond(affine[:, :2]) > settings.most_stretch:
        return None
    tint = target[:, 4:] - source[:, 4:]
    cast = np.median(tint, 0).clip(-settings.same_colour, settings.same_colour)
    kept = (inliers[:, 0] > 0) & (np.linalg.norm(tint - cast, axis=1) < settings.same_colour)
    on_object, around = found[kept & view.on_object[taught]], found[kept & ~view.on_object[taught]]
    counted = np.concatenate([on_object, around[: settings.surroundings * len(on_object)]])
    return (counted, affine.astype(np.float32)) if len(counted) >= fewest else None


def _pairs(similarity: Floats, points: Floats, settings: tuning.Keypoints) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Distinct matches, best first, with one for each place in the picture."""
    rows, nearest = np.arange(len(similarity)), similarity.argmax(1)
    best = similarity[rows, nearest]
    similarity[rows, nearest] = -1
    rows = rows[1 - best < settings.ratio**2 * (1 - similarity.max(1))]
    rows = rows[np.argsort(-best[rows])]
    first = np.unique(points[nearest[rows], :2] // 2 @ (1, 1 << 14), return_index=True)[1]
    rows = rows[np.sort(first)][: settings.most_matches]
    return rows, nearest[rows]


def _consensus(source: Floats, target: Floats, slack: float, settings: tuning.Keypoints) -> NDArray[np.bool_]:
    """Each match implies a turn and a scale, as a complex number. These are the ones that agree with the best one."""
    before, after = source[:, 0] + 1j * source[:, 1], target[:, 0] + 1j * target[:, 1]
    turn = target[:, 2] / source[:, 2] * np.exp(1j * (target[:, 3] - source[:, 3]))
    expected = turn[:, None] * (before - before[:, None])
    agree = np.abs(expected - (after - after[:, None])) < settings.place_tolerance * np.abs(expected) + slack / 2
    agree &= np.abs(turn / turn[:, None] - 1) < settings.turn_tolerance
    agree &= agree.T
    return np.asarray(agree[agree.sum(1).argmax()])

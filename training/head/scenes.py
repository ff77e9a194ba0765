"""Made-up objects as a camera would see them: askew, among others, in any light, blurred or cut off."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator

from whatsit.model.checkpoint import CROP_SIDE
from whatsit.model.compositing import paste
from whatsit.model.picture import Floats, Picture, resize, shrink
from whatsit.model.regions.crops import GREY, coverage, framed_size
from whatsit.training.head.things import Materials, colour

SCENE_SIDE = 320


def ground(materials: Materials, draw: Generator, side: int) -> Picture:
    if draw.random() < 0.45:
        picture = materials.texture(draw, side, side)
    else:
        picture = resize((colour(draw) + draw.normal(0, 18, (3, 3, 1))).clip(0, 255).astype(np.uint8), side, side)
    for _ in range(draw.integers(4)):
        other = shrink(materials.thing(int(draw.integers(1 << 30))), int(draw.uniform(0.3, 0.9) * side))
        paste(picture, other, *(draw.uniform(-0.4, 0.9, 2) * side).astype(int))
    return picture


def photograph(picture: Picture, draw: Generator) -> Picture:
    height, width = picture.shape[:2]
    saturation = draw.uniform(0.7, 1.15)
    gains = np.diag(np.exp(draw.normal(-0.1, 0.22) + draw.normal(0, 0.05, 3)))
    mixing = np.column_stack([gains @ (np.eye(3) * saturation + (1 - saturation) / 3), np.full(3, draw.normal(3, 8))])
    shade = cv2.resize(np.exp(draw.normal(0, 0.15, (3, 3, 1))).repeat(3, 2).astype(np.float32), (width, height))
    seen = cast(Picture, cv2.multiply(cv2.transform(picture, mixing), shade, dtype=cv2.CV_8U))
    if draw.random() < 0.5:
        seen = resize(shrink(seen, int(max(height, width) * draw.uniform(0.3, 0.9))), width, height)
    if draw.random() < 0.3:
        seen = _smeared(seen, draw, reach=int(draw.choice([5, 11])))
    if draw.random() < 0.12:
        grain = draw.standard_normal(seen.shape, np.float32) * draw.uniform(1, 5)
        seen = (seen * draw.uniform(0.25, 0.6) + grain).clip(0, 255).astype(np.uint8)
    encoded = cv2.imencode(".jpg", seen, (cv2.IMWRITE_JPEG_QUALITY, int(draw.integers(50, 95))))[1]
    return cast(Picture, cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _smeared(picture: Picture, draw: Generator, reach: int) -> Picture:
    trail, (x, y) = np.zeros((2 * reach + 1,) * 2, np.float32), draw.integers(-reach, reach + 1, 2).tolist()
    cv2.line(trail, (reach - x, reach - y), (reach + x, reach + y), 1)
    return cast(Picture, cv2.filter2D(picture, -1, trail / trail.sum()))


def askew(thing: Picture, draw: Generator, angle: float) -> Floats:
    """Where its four corners go, around the origin, for a longest side near 1."""
    size = np.array(thing.shape[1::-1]) / max(thing.shape[:2])
    corners = (SQUARE - 0.5) * (draw.uniform(0.65, 1), 1) + draw.normal(0, 0.055, (4, 2))
    turned = corners * size @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return cast(Floats, turned - (turned.max(0) + turned.min(0)) / 2)


SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


def lay(canvas: Picture, thing: Picture, corners: Floats) -> Picture:
    """Returns the mask of what it covers."""
    thing = shrink(thing, int(1.3 * np.ptp(corners, axis=0).max()))
    source = (SQUARE * thing.shape[1::-1]).astype(np.float32)
    warp = cv2.getPerspectiveTransform(source, corners.astype(np.float32))
    layer = cast(Picture, cv2.warpPerspective(thing, warp, canvas.shape[1::-1]))
    paste(canvas, layer)
    return layer[..., 3].copy()


def close_up(materials: Materials, thing: Picture, draw: Generator) -> tuple[Picture, Floats]:
    """As a second look sees it, through a box that is a little off. Also its share of each cell."""
    corners = askew(thing, draw, draw.normal(0, 0.28))
    extent = framed_size(np.ptp(corners, axis=0)) * np.exp(draw.normal(-0.03, 0.15, 2))
    canvas = ground(materials, draw, CROP_SIDE)
    mask = lay(canvas, thing, (corners / extent + 0.5 + draw.normal(0, 0.05, 2)) * CROP_SIDE)
    if draw.random() < 0.2:
        paste(canvas, shrink(materials.thing(int(draw.integers(1 << 30))), 72), *draw.integers(-20, CROP_SIDE - 30, 2))
    seen = photograph(canvas, draw)
    if draw.random() < 0.12:  # The edge of the picture cuts it off.
        turns, depth = int(draw.integers(4)), int(draw.uniform(0.1, 0.4) * CROP_SIDE)
        np.rot90(seen, turns)[:depth], np.rot90(mask, turns)[:depth] = GREY[:3], 0
    return seen, coverage(mask)


def clutter(materials: Materials, things: Sequence[Picture], draw: Generator) -> tuple[Picture, Floats]:
    """All of them in one scene. Also each one's share of each cell, (things, cells)."""
    canvas = ground(materials, draw, SCENE_SIDE)
    owner = np.full((SCENE_SIDE, SCENE_SIDE), -1)
    sizes = np.sort(np.exp(draw.uniform(np.log(36), np.log(270), len(things))))[::-1]
    for number, (thing, size) in enumerate(zip(things, sizes, strict=True)):
        angle = draw.normal(0, 0.3) if draw.random() < 0.75 else draw.uniform(0, 2 * np.pi)
        half = int(size / 2)
        places = draw.uniform(0.35 * size, SCENE_SIDE - 0.35 * size, (8, 2)).astype(int)
        taken = [(owner[max(0, y - half) : y + half, max(0, x - half) : x + half] >= 0).mean() for x, y in places]
        place = places[np.argmin(np.round(taken, 1))]
        owner[lay(canvas, thing, askew(thing, draw, angle) * size + place) > 128] = number
    shares = [coverage((owner == number).astype(np.uint8) * 255) for number in range(len(things))]
    return photograph(canvas, draw), np.stack(shares)

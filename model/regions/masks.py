"""Which part of each teaching view is the object, from DINOv2's patches and the object's own views alone.

The object draws the class token's attention, is unlike the border of the view (where the table and the arm are), is no
hand, tends to the centre, and is the part with those traits in the other views too. Recurring is not enough: in a
video the table recurs as well. The numbers were set by looking at the masks of all six labelled sets.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from model.box import WHOLE, Box
from model.checkpoint import SHIPPED
from model.picture import Floats, Picture, resize, shrink
from model.runtime import Network
from model.similarity import unit

SEGMENTER_SIDE = 224
GRID = 16
MASK_SIDE = 128
ZOOM_UNDER = 0.4
"""Of the view's width and height."""
NEIGHBOURS = 6
"""Views that each view is compared with."""

HAND = np.load(SHIPPED.with_name("hand.npy"))
"""From `training.head.hand`."""

_places = np.indices((GRID, GRID)).reshape(2, -1).T.astype(np.float32)
BORDER = ((_places == 0) | (_places == GRID - 1)).any(1)
CENTRE = np.exp(-(((_places - 7.5) / GRID) ** 2).sum(1) / (2 * 0.25**2))
NEAR = (np.exp(-((_places[:, None] - _places) ** 2).sum(-1) / (2 * 3.0**2)) + 0.02) * (1 - np.eye(GRID**2, dtype="f"))


def segment(
    views: Sequence[tuple[Picture, Box | None]], segmenter: Network, workers: Executor
) -> tuple[list[Picture], Floats]:
    """A mask of each view at its own size, and how far the object stands out in it. A box is the user's own.

    An object that is small in its view is found again in a crop around it, where it has more patches.
    """

    def describe(picture: Picture) -> Floats:
        return segmenter(resize(picture, SEGMENTER_SIDE, SEGMENTER_SIDE)[None])

    pictures, boxes = [picture for picture, _ in views], [box for _, box in views]
    patches = np.concatenate(list(workers.map(describe, pictures)))
    chances, standing_out = find_object(patches, boxes)
    found = list(workers.map(outline, pictures, chances, boxes))
    regions = [WHOLE] * len(views)
    small = [number for number, mask in enumerate(found) if box_of(mask).side < ZOOM_UNDER]
    if small:
        for number in small:
            regions[number] = region = _surroundings(boxes[number] or box_of(found[number]), pictures[number])
            pictures[number] = pictures[number][region.slices(pictures[number].shape)]
            boxes[number] = (box := boxes[number]) and _within(box, region)
        patches[small] = np.concatenate(list(workers.map(describe, [pictures[number] for number in small])))
        chances = find_object(patches, boxes)[0]
        for number, mask in zip(
            small, workers.map(lambda n: outline(pictures[n], chances[n], boxes[n]), small), strict=True
        ):
            found[number] = mask
    masks = [np.zeros(picture.shape[:2], np.uint8) for picture, _ in views]
    for mask, region, part in zip(masks, regions, found, strict=True):
        place = region.slices(mask.shape)
        mask[place] = cv2.resize(part, mask[place].shape[::-1])
    return masks, standing_out


def _surroundings(box: Box, picture: Picture) -> Box:
    size = np.array(picture.shape[1::-1])
    reach = max(0.9 * (size * (box.width, box.height)).max(), 24) / size
    centre = np.array([box.x + box.width / 2, box.y + box.height / 2])
    return Box.between(*(centre - reach), *(centre + reach))


def _within(box: Box, region: Box) -> Box:
    left, top = (box.x - region.x) / region.width, (box.y - region.y) / region.height
    return Box.between(left, top, left + box.width / region.width, top + box.height / region.height)


def find_object(patches: Floats, boxes: Sequence[Box | None]) -> tuple[Floats, Floats]:
    """(views, patches, width + 1) -> how surely each patch is the object's, and how far it stands out in each view."""
    features = unit(patches[..., :-1])
    centred = unit(features - 0.5 * features.mean((0, 1)))
    affinity = centred @ centred.transpose(0, 2, 1)
    smoothing = np.exp((affinity - 1) / 0.15) * NEAR
    smoothing /= smoothing.sum(-1, keepdims=True)

    def smooth(values: Floats) -> Floats:
        return cast(Floats, (smoothing @ values[..., None].astype(np.float32))[..., 0])

    attention = patches[..., -1]
    attention = _scaled(smooth(smooth(np.minimum(attention / np.quantile(attention, 0.95, 1, keepdims=True), 1))))
    inland = smooth(_scaled(1 - np.sort(affinity[..., BORDER], -1)[..., -5:].mean(-1)))
    allowed = np.array([_inside(box or WHOLE) for box in boxes])
    allowed &= ~_hands(features) | np.array([[box is not None] for box in boxes])
    aim = np.array([_inside(box.grown(-0.2)) + 0.5 if box else CENTRE for box in boxes]) * allowed
    prior = _scaled((attention + 0.15) * inland * aim)
    echoes = _echoes(centred, boxes)
    for _ in range(2 if echoes else 0):
        votes = np.zeros_like(prior)
        for view, other, likeness, nearest in echoes:
            votes[view] += likeness * prior[other][nearest]
        prior = _scaled(np.sqrt(prior * _scaled(smooth(votes))) * aim**0.25)

    positive = (prior > 0.55).astype(np.float32)
    negative = (prior < 0.2) * (1 - 0.75 * CENTRE**0.5) * (1.05 - inland) + BORDER * (prior < 0.3) + ~allowed
    for _ in range(3):
        scores = _discriminate(features, positive, negative)
        scores = 0.6 * scores + 0.4 * smooth(scores)
        low = (scores * negative).sum(1, keepdims=True) / (negative.sum(1, keepdims=True) + 1e-6)
        chances = _scaled((scores - low) * allowed, best=5)
        chances = np.array([_main_part(*view) for view in zip(chances, prior, strict=True)])
        positive = (chances > 0.5) * (0.3 + prior)
        negative = (chances < 0.25) * (1 - 0.6 * CENTRE**0.5) + 0.5 * BORDER * (prior < 0.3)
    figure, ground = (unit((weights[:, None] @ features)[:, 0]) for weights in (positive, negative))
    return chances.clip(0, 1).astype(np.float32), 1 - (figure * ground).sum(-1)


def outline(view: Picture, chances: Floats, box: Box | None) -> Picture:
    """A small mask of 0 or 255, never empty, with the patches' edges moved to where the colours change."""
    small = shrink(view, MASK_SIDE)
    height, width = small.shape[:2]
    prior = cv2.resize(chances.reshape(GRID, GRID), (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    bins = (cv2.GaussianBlur(small, (0, 0), 0.6) // 16).astype(np.intp) @ (256, 16, 1)
    prior *= ~_plain_ground(small, prior > 0.42)
    inside = prior > 0.42
    for _ in range(3):
        depth, distance = (cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, 3) for part in (inside, ~inside))
        figure = _histogram(bins, np.minimum(depth / max(0.6 * depth.max(), 1), 1) ** 2 * prior)
        ground = _histogram(bins, ~inside * np.exp(-distance / 14) * (1 - prior))
        colour = np.log((figure + 5e-4) / (ground + 5e-4)).clip(-4, 3)[bins]
        moved = (cv2.GaussianBlur(6 * (np.minimum(prior, 0.85) - 0.42) + 1.2 * colour, (0, 0), 1) > 0) & (prior > 0.08)
        inside = moved if moved.any() else inside
    closed = cv2.morphologyEx(
        inside.view(np.uint8), cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    )
    contours = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(contour) for contour in contours]
    filled, mask = np.zeros((2, height, width), np.uint8)
    cv2.drawContours(filled, [c for c, a in zip(contours, areas, strict=True) if 4 * a >= max(areas)], -1, 255, -1)
    allowed = (box or WHOLE).slices((height, width))
    found = np.count_nonzero(filled[allowed]) > (0.25 * filled[allowed].size if box else 4)
    mask[allowed] = filled[allowed] if found else 255
    return mask


def _plain_ground(picture: Picture, inside: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Smooth areas that lie mostly outside. On a plain table, the patches around an object take on its features."""
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(-1)
    labels = cv2.connectedComponents((steps < 4).view(np.uint8), connectivity=4)[1]
    areas, within = np.bincount(labels.ravel()), np.bincount(labels.ravel(), inside.ravel())
    ground = (labels > 0) & ((within < 0.4 * areas) & (areas > 0.05 * labels.size))[labels]
    return np.asarray(ground & ((inside & ~ground).sum() > 0.04 * inside.sum()))


def box_of(mask: Picture) -> Box:
    x, y, width, height = cv2.boundingRect((mask > 127).view(np.uint8))
    rows, columns = mask.shape
    return Box.between(x / columns, y / rows, (x + width) / columns, (y + height) / rows)


def _scaled(values: Floats, best: int = 1) -> Floats:
    """So that the best of each view's values are about 1."""
    return cast(Floats, values / np.maximum(np.sort(values, 1)[:, -best:].mean(1, keepdims=True), 1e-9))


def _hands(features: Floats) -> NDArray[np.bool_]:
    """Only in a view that surely has one, since parts of dolls and pets are faintly like a hand."""
    likeness = features @ HAND
    return np.asarray((likeness > 0.25) & (likeness.max(1, keepdims=True) > 0.42))


def _inside(box: Box) -> NDArray[np.bool_]:
    grid = np.zeros((GRID, GRID), bool)
    grid[box.slices((GRID, GRID))] = True
    return grid.ravel()


def _echoes(features: Floats, boxes: Sequence[Box | None]) -> list[tuple[int, int, Floats, NDArray[np.intp]]]:
    """A view, another, and each patch's cosine with its nearest there. Views with the user's box are trusted most."""
    trusted = [number for number, box in enumerate(boxes) if box]
    pairs = []
    for view in range(len(features)):
        following = [(view + step) % len(features) for step in range(1, len(features))]
        pairs += [(view, other) for other in ([one for one in following if one in trusted] or following)[:NEIGHBOURS]]
    nearest = {}
    for view, other in pairs:
        if (view, other) not in nearest:
            similarity = features[view] @ features[other].T
            nearest[view, other] = similarity.max(1).clip(0), similarity.argmax(1)
            if (other, view) in pairs:
                nearest[other, view] = similarity.max(0).clip(0), similarity.argmax(0)
    return [(*pair, *nearest[pair]) for pair in pairs]


def _discriminate(features: Floats, positive: Floats, negative: Floats) -> Floats:
    """Ridge regression over the patches of all views, with each view and each side weighted alike."""
    positive, negative = (side / (side.sum(1, keepdims=True) + 1e-6) / len(side) for side in (positive, negative))
    inputs = np.pad(features.reshape(positive.size, -1), ((0, 0), (0, 1)), constant_values=0.3)
    weighted = inputs * np.sqrt(positive + 1.5 * negative).reshape(-1, 1).astype(np.float32)
    targets = inputs.T @ (positive - 1.5 * negative).ravel().astype(np.float32)
    direction = np.linalg.solve(weighted.T @ weighted + 0.02 * np.eye(inputs.shape[1], dtype=np.float32), targets)
    return cast(Floats, (inputs @ direction).reshape(positive.shape))


def _main_part(chances: Floats, prior: Floats) -> Floats:
    labels = cv2.connectedComponents((chances > 0.42).reshape(GRID, GRID).view(np.uint8), connectivity=4)[1].ravel()
    mass = np.bincount(labels, prior * chances * (labels > 0))
    return np.where((labels > 0) & (mass < mass.max() / 2)[labels], 0, chances)


_BLEED = np.eye(16) + 0.15 * (np.eye(16, k=1) + np.eye(16, k=-1))


def _histogram(bins: NDArray[np.intp], weights: Floats) -> Floats:
    counts = np.bincount(bins.ravel(), weights.ravel(), 16**3).reshape(16, 16, 16) / (weights.sum() + 1e-9)
    return cast(Floats, (_BLEED @ (_BLEED @ counts @ _BLEED).reshape(16, -1)).ravel())

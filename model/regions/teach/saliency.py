"""Which patches of each teaching view are the object, from DINOv2's features and the object's own views alone.

The object draws the class token's attention, is unlike the border of the view, tends to the centre, is not a hand, and
moves if the camera is fixed. Recurring in the other views is not enough, since the table recurs too: the views vote
only for patches that are like their own likely ones. A regression on the surest patches then labels them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from whatsit.model.box import Box
from whatsit.model.picture import Floats, Picture
from whatsit.model.similarity import unit
from whatsit.model.tuning import Saliency

GRID = 16
_PLACES = np.indices((GRID, GRID)).reshape(2, -1).T.astype(np.float32)
_BORDER = ((_PLACES == 0) | (_PLACES == GRID - 1)).any(1)
_FROM_CENTRE = (((_PLACES - (GRID - 1) / 2) / GRID) ** 2).sum(1)
_APART = ((_PLACES[:, None] - _PLACES) ** 2).sum(-1)


@dataclass(frozen=True)
class View:
    example: int
    picture: Picture
    box: Box | None = None
    """The user's."""
    filmed: bool = True
    moving: Floats | None = None
    """(patches,): its `motion`."""
    kept: bytes = b""
    """The JPEG that `picture` is a smaller copy of."""


def motion(patches: Floats, tuning: Saliency) -> Floats | None:
    """(views, patches, width + 1) of one video -> how surely each patch moves, if some do and the camera is fixed.

    A patch's feature is compared with those at the same place in the other views. Unlike its pixels, it stays the same
    under a shadow, a change of exposure or a trembling hand.
    """
    if len(patches) < 3:
        return None
    features = unit(patches[..., :-1]).transpose(1, 0, 2)
    changes = np.sort(1 - features @ features.transpose(0, 2, 1), -1)[..., 1:].T  # (other views, views, patches)
    usual = np.median(changes, 0)
    if (
        np.quantile(usual, tuning.still_share) >= tuning.fixed_camera
        or np.quantile(usual, 1 - tuning.moving_share) < tuning.moving[1]
    ):
        return None
    # The usual change also marks where the object was in other views, and the least misses it where it paused.
    return cast(Floats, np.interp(np.sqrt(usual * changes[0].clip(0)), tuning.moving, (0, 1)).astype(np.float32))


def find_object(patches: Floats, views: Sequence[View], hand: Floats, tuning: Saliency) -> tuple[Floats, Floats]:
    """(views, patches, width + 1) -> how surely each patch is the object's, and how far it stands out in each view."""
    boxes, moving = [view.box for view in views], [view.moving for view in views]
    features = unit(patches[..., :-1])
    centred = unit(features - features.mean((0, 1)) / 2)
    affinity = centred @ centred.transpose(0, 2, 1)
    near = (np.exp(-_APART / (2 * tuning.smoothing_reach**2)) + tuning.smoothing_floor) * (_APART > 0)
    smoothing = np.exp((affinity - 1) / tuning.smoothing_temperature) * near
    smoothing /= smoothing.sum(-1, keepdims=True)

    def smooth(values: Floats) -> Floats:
        return cast(Floats, (smoothing @ values[..., None].astype(np.float32))[..., 0])

    attention = patches[..., -1]
    attention = _scaled(
        smooth(smooth(np.minimum(attention / np.quantile(attention, tuning.full_attention, 1, keepdims=True), 1)))
    )
    inland = smooth(_scaled(1 - np.sort(affinity[..., _BORDER], -1)[..., -tuning.border_patches :].mean(-1)))
    centre = np.exp(-_FROM_CENTRE / (2 * tuning.centre_spread**2))
    allowed = np.array([_allowed(*view, tuning) for view in zip(features @ hand, boxes, moving, strict=True)])
    lively = np.array([np.ones(GRID**2) if one is None else np.maximum(one, tuning.still_weight) for one in moving])
    aim = (
        np.array([_inside(box.grown(-tuning.box_rim[0])) + tuning.box_rim[1] if box else centre for box in boxes])
        * allowed
        * lively
    )
    least_attention = np.array([[tuning.least_attention[view.filmed]] for view in views])
    prior = _scaled((attention + least_attention) * inland * aim)
    echoes = _echoes(centred, boxes, tuning.compared_views)
    for _ in range(tuning.voting_rounds if echoes else 0):
        votes = np.zeros_like(prior)
        for view, other, likeness, nearest in echoes:
            votes[view] += likeness * prior[other][nearest]
        prior = _scaled(np.sqrt(prior * _scaled(smooth(votes))) * aim**tuning.aim_power)

    unlikely, likely = tuning.seeds
    off_centre, edge = 1 - tuning.central_doubt * centre**0.5, _BORDER * (prior < tuning.border_seed)
    # The plain parts of a thing draw little attention, but they are as unlike the border as its striking ones.
    plain_part = (prior > np.array([[tuning.plain_prior[view.filmed]] for view in views])) & (inland > tuning.inland[1])
    like_ground = off_centre * np.interp(inland, tuning.inland, (1, 0))
    positive: Floats = ((prior > likely) | plain_part).astype(np.float32)
    negative = (prior < unlikely) * (off_centre * (1.05 - inland) + 1 - lively) + edge + ~allowed
    for _ in range(tuning.labelling_rounds):
        scores = _discriminate(features, positive, negative, tuning)
        scores = (1 - tuning.smoothed_share) * scores + tuning.smoothed_share * smooth(scores)
        low = (scores * negative).sum(1, keepdims=True) / (negative.sum(1, keepdims=True) + 1e-6)
        chances = _scaled((scores - low) * allowed, best=5)
        chances = np.array([_main_part(*view, tuning.inside) for view in zip(chances, prior, strict=True)])
        positive = (chances > tuning.reseeds[1]) * (tuning.least_prior + prior) * lively
        negative = (chances < tuning.reseeds[0]) * like_ground + edge / 2 + (prior < unlikely) * (1 - lively) / 2
    figure, ground = (unit((weights[:, None] @ features)[:, 0]) for weights in (positive, negative))
    return chances.clip(0, 1).astype(np.float32), 1 - (figure * ground).sum(-1)


def _allowed(like_a_hand: Floats, box: Box | None, moving: Floats | None, tuning: Saliency) -> NDArray[np.bool_]:
    if box:
        return _inside(box)
    if moving is not None:
        return np.asarray(like_a_hand <= tuning.moving_hand)
    return np.asarray((like_a_hand <= tuning.hand) | (like_a_hand.max() <= tuning.sure_hand))


def _scaled(values: Floats, best: int = 1) -> Floats:
    """So that the best of each view's values are about 1."""
    return cast(Floats, values / np.maximum(np.sort(values, 1)[:, -best:].mean(1, keepdims=True), 1e-9))


def _inside(box: Box) -> NDArray[np.bool_]:
    grid = np.zeros((GRID, GRID), bool)
    grid[box.slices((GRID, GRID))] = True
    return grid.ravel()


def _echoes(
    features: Floats, boxes: Sequence[Box | None], most: int
) -> list[tuple[int, int, Floats, NDArray[np.intp]]]:
    """A view, another, and each patch's cosine with its nearest there. Views with the user's box are trusted most."""
    trusted = [number for number, box in enumerate(boxes) if box]
    pairs = []
    for view in range(len(features)):
        following = [(view + step) % len(features) for step in range(1, len(features))]
        pairs += [(view, other) for other in ([one for one in following if one in trusted] or following)[:most]]
    nearest = {}
    for view, other in pairs:
        if (view, other) not in nearest:
            similarity = features[view] @ features[other].T
            nearest[view, other] = similarity.max(1).clip(0), similarity.argmax(1)
            if (other, view) in pairs:
                nearest[other, view] = similarity.max(0).clip(0), similarity.argmax(0)
    return [(*pair, *nearest[pair]) for pair in pairs]


def _discriminate(features: Floats, positive: Floats, negative: Floats, tuning: Saliency) -> Floats:
    """Ridge regression over the patches of all views, with each view and each side weighted alike."""
    positive, negative = (side / (side.sum(1, keepdims=True) + 1e-6) / len(side) for side in (positive, negative))
    negative = tuning.ground_weight * negative
    inputs = np.pad(features.reshape(positive.size, -1), ((0, 0), (0, 1)), constant_values=0.3)
    weighted = inputs * np.sqrt(positive + negative).reshape(-1, 1).astype(np.float32)
    targets = inputs.T @ (positive - negative).ravel().astype(np.float32)
    moments = weighted.T @ weighted + tuning.ridge * np.eye(inputs.shape[1], dtype=np.float32)
    return cast(Floats, (inputs @ np.linalg.solve(moments, targets)).reshape(positive.shape))


def _main_part(chances: Floats, prior: Floats, inside: float) -> Floats:
    parts = cv2.connectedComponents((chances > inside).reshape(GRID, GRID).view(np.uint8), connectivity=4)[1]
    labels = parts.ravel().astype(int)
    mass = np.bincount(labels, prior * chances * (labels > 0))
    return np.where((labels > 0) & (mass < mass.max() / 2)[labels], 0, chances)

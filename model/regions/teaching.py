"""One object's features, from its own examples alone."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import cast

import cv2
import numpy as np

from model import advice
from model.advice import Advice
from model.box import WHOLE, Box
from model.example import Example, Lesson
from model.media import jpeg
from model.media.edges import keep_clips
from model.picture import Floats, Picture, resize, shrink
from model.pooling import Taught
from model.regions.colours import palettes
from model.regions.crops import CENTRED, LOOK_CELLS, LOOK_SIDE, coverage, crop, framing, pooling
from model.regions.masks import box_of, segment
from model.regions.networks import Networks
from model.regions.prints import Keypoints, Print
from model.regions.staging import at_several_sizes, on_ground
from model.shot import recording_advice
from model.similarity import unit
from model.tensors import Tensors

VIEWS = 18
"""Shared among an object's examples, each of which gets at least one."""
STAGED_VIEWS, TURNED_VIEWS = 4, 2
KEYPOINTS = 2400
"""Of an object. On `cartons`, 1,600 find fewer at the same false alarms, and 3,200 hardly more."""
SMALL = 0.1
"""Of the view's longest side."""
STANDS_OUT = 0.17
"""Between a picture of gravel or grass (0.12 at most) and a carton before a shelf of its kind (0.24 at least)."""


@dataclass(frozen=True)
class View:
    example: int
    picture: Picture
    box: Box | None
    """The user's."""


@dataclass(frozen=True)
class Study:
    """What one view shows of the object."""

    looks: Floats
    """(1 + turns, look width): upright, and then by quarter turns."""
    near: Floats
    """(1 + turns, search width)."""
    far: Floats | None
    palette: Floats
    prints: list[Print]


def teach(examples: Sequence[Example], networks: Networks, workers: Executor, edge_filter: bool) -> Taught:
    share = -(-VIEWS // len(examples))
    by_example = [_views(number, example, share, edge_filter) for number, example in enumerate(examples)]
    views = [view for turn in zip_longest(*by_example) for view in turn if view]
    masks, standing_out = segment([(view.picture, view.box) for view in views], networks.segmenter, workers)
    studies = list(workers.map(partial(_study, networks, len(views)), range(len(views)), views, masks))

    lessons = []
    for number in range(len(examples)):
        own = [place for place, view in enumerate(views) if view.example == number]
        own_masks = [masks[place] for place in own]
        faults = recording_advice([views[place].picture for place in own])
        faults = faults or _framing_advice(own_masks, 1 if examples[number].box else float(standing_out[own].max()))
        lessons.append(Lesson(box_of(own_masks[0]), faults))
    looks = np.array([study.looks[0] for study in studies])
    return Taught(_tensors(studies, looks), lessons, 1 - float((looks @ looks.T).min()))


def _views(number: int, example: Example, most: int, edge_filter: bool) -> list[View]:
    """The first is always the thumbnail."""
    stored = example.recording.views
    pictures = [jpeg.decode(view) for view in (stored if most > 1 else stored[:1])]
    kept = keep_clips([[picture] for picture in pictures])[0] if edge_filter else range(len(pictures))
    others = [index for index in kept if index]
    spread = np.linspace(0, len(others) - 1, min(most - 1, len(others))).round().astype(int)
    return [View(number, pictures[0], example.box), *(View(number, pictures[others[i]], None) for i in spread)]


def _study(networks: Networks, count: int, number: int, view: View, mask: Picture) -> Study:
    box, picture = box_of(mask), view.picture
    layer = cast(Picture, cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA))
    layer[..., 3] = mask
    frame = framing(box, picture)
    framed = crop(layer, frame)
    natural, moved, inside = framed[..., :3], on_ground(framed, number), coverage(framed[..., 3].copy())
    distant = resize(shrink(moved, 72), LOOK_SIDE, LOOK_SIDE)
    turns = (1, 2, 3) if number < TURNED_VIEWS else ()
    searched, looked = networks.look([distant, natural, *(np.rot90(moved, turn) for turn in turns)])
    shares = np.array([np.rot90(inside.reshape(LOOK_CELLS, -1), turn).ravel() for turn in (0, 0, *turns)])
    looks = unit((pooling(shares)[:, None] @ looked)[:, 0])
    looks[1] = unit(looks[0] + looks[1])
    near = unit((shares[:, None] ** 2 @ searched)[:, 0])

    far = None
    if number < STAGED_VIEWS:
        canvas, copies = at_several_sizes(layer[box.slices(picture.shape)], number)
        far = unit(copies**2 @ networks.search(canvas[None]).reshape(copies.shape[1], -1)).mean(0)
    most = 400 if count <= 4 else min(300, KEYPOINTS // count)  # So that a video is stored in under 1 MB.
    found = [Keypoints.detect(picture, box.grown(0.03), 300, most)]
    if count <= 2:  # A book cover or a card that fills its photo is all object, though its mask covers only a part.
        found.append(Keypoints.detect(picture, WHOLE, 400, 500 // count))
    prints = [_print(keypoints, layer, frame, whole) for whole, keypoints in enumerate(found)]
    return Study(looks[1:], near[1:], far, palettes(natural, (inside**2 + 1e-4)[None] * CENTRED)[0], prints)


def _print(keypoints: Keypoints, layer: Picture, frame: Floats, surroundings: int) -> Print:
    x, y = np.minimum(keypoints.points[:, :2].astype(int), np.array(layer.shape[1::-1]) - 1).T
    on_object = layer[y, x, 3] > 20
    kept = on_object | bool(surroundings)
    return Print(keypoints.points[kept], keypoints.descriptors[kept], on_object[kept], frame)


def _tensors(studies: Sequence[Study], looks: Floats) -> Tensors:
    turned = studies[:TURNED_VIEWS]
    far = unit(np.mean([study.far for study in studies if study.far is not None], 0))
    near = unit(np.mean([study.near[0] for study in studies], 0))
    prints = [one for study in studies for one in study.prints]
    return {
        "search": np.array([(far + near) / 2, unit(np.mean([study.near[1:] for study in turned], (0, 1)))]),
        "looks": unit(np.vstack([looks.mean(0), np.mean([study.looks[1:] for study in turned], 0)])),
        "views": looks,
        "palettes": np.array([study.palette for study in studies], np.float16),
        "print_sizes": np.array([len(one.points) for one in prints]),
        "print_frames": np.array([one.frame for one in prints]),
        "points": np.concatenate([one.points for one in prints]),
        "descriptors": np.concatenate([one.descriptors for one in prints]),
        "on_object": np.concatenate([one.on_object for one in prints]),
    }


def _framing_advice(masks: Sequence[Picture], standing_out: float) -> tuple[Advice, ...]:
    if standing_out < STANDS_OUT:
        return (advice.NOTHING_FOUND,)
    if np.median([max(cv2.boundingRect(mask)[2:]) / max(mask.shape) for mask in masks]) < SMALL:
        return (advice.TOO_SMALL,)
    touching = [max(np.mean(edge > 127) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])) for mask in masks]
    return (advice.CUT_OFF,) if np.median(touching) > 0.38 else ()

"""One object's features, from its own examples alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import cast

import cv2
import numpy as np

from model import advice
from model.advice import Advice
from model.box import WHOLE
from model.checkpoint import CROP_SIDE, Regions
from model.cores import Spread
from model.example import Example, Lesson
from model.media import jpeg
from model.media.edges import keep_clips
from model.picture import Floats, Picture, resize, shrink
from model.pooling import Taught
from model.regions.crops import CROP_CELLS, coverage, crop, framing, pooling
from model.regions.networks import Networks
from model.regions.teach.augment import at_several_sizes, on_ground
from model.regions.teach.outline import box_of
from model.regions.teach.saliency import View
from model.regions.teach.segment import segment
from model.regions.verify.colour import palette
from model.regions.verify.keypoints import Keypoints, Print
from model.shot import recording_advice
from model.similarity import unit
from model.tensors import Tensors
from model.tuning import Teaching


@dataclass(frozen=True)
class Study:
    """What one view shows of the object."""

    looks: Floats
    """(1 + turns, look width): upright, and then by quarter turns."""
    near: Floats
    """(1 + turns, search width)."""
    far: Floats | None
    verified: Floats | None
    palette: Floats
    prints: list[Print]


def teach(examples: Sequence[Example], nets: Networks, tuning: Regions, edge_filter: bool, spread: Spread) -> Taught:
    share = -(-tuning.teaching.views // len(examples))
    by_example = [_views(number, example, share, edge_filter) for number, example in enumerate(examples)]
    views = [view for turn in zip_longest(*by_example) for view in turn if view]
    masks, standing_out = segment(views, nets, tuning, spread)
    numbers = range(len(views))
    studies = list(spread(lambda n: _study(views[n].picture, masks[n], n, len(views), nets, tuning), numbers))

    lessons = []
    for number, example in enumerate(examples):
        own = [place for place, view in enumerate(views) if view.example == number]
        own_masks, contrast = [masks[place] for place in own], 1 if example.box else float(standing_out[own].max())
        faults = recording_advice([views[place].picture for place in own])
        lessons.append(Lesson(box_of(own_masks[0]), faults or _framing_advice(own_masks, contrast, tuning.teaching)))
    tensors = _tensors(studies)
    return Taught(tensors, lessons, 1 - float((tensors["look_views"] @ tensors["look_views"].T).min()))


def _views(number: int, example: Example, most: int, edge_filter: bool) -> list[View]:
    """The first is always the thumbnail."""
    stored = example.recording.views
    pictures = [jpeg.decode(view) for view in (stored if most > 1 else stored[:1])]
    kept = keep_clips([[picture] for picture in pictures])[0] if edge_filter else range(len(pictures))
    others = [index for index in kept if index]
    spread = np.linspace(0, len(others) - 1, min(most - 1, len(others))).round().astype(int)
    first = View(number, pictures[0], example.box, filmed=len(stored) > 1)
    return [first, *(View(number, pictures[others[i]]) for i in spread)]


def _study(picture: Picture, mask: Picture, number: int, count: int, nets: Networks, tuning: Regions) -> Study:
    """Of view `number` among `count`."""
    settings, box = tuning.teaching, box_of(mask)
    layer = cast(Picture, cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA))
    layer[..., 3] = mask
    frame = framing(box, picture)
    framed = crop(layer, frame)
    natural, moved, inside = framed[..., :3], on_ground(framed, number), coverage(framed[..., 3].copy())
    distant = resize(shrink(moved, settings.distant_side), CROP_SIDE, CROP_SIDE)
    turns = (1, 2, 3) if number < settings.turned_views else ()
    searched, looked = nets.look([distant, natural, *(np.rot90(moved, turn) for turn in turns)])
    shares = np.array([np.rot90(inside.reshape(CROP_CELLS, -1), turn).ravel() for turn in (0, 0, *turns)])
    looks = unit((pooling(shares)[:, None] @ looked)[:, 0])
    looks[1] = unit(looks[0] + looks[1])
    near = unit((shares[:, None] ** 2 @ searched)[:, 0])

    far = verified = None
    if number < settings.staged_views:
        canvas, copies = at_several_sizes(layer[box.slices(picture.shape)], number)
        far = unit(copies**2 @ nets.search(canvas[None]).reshape(copies.shape[1], -1)).mean(0)
    if number < settings.verified_views:
        verified = unit(pooling(inside) @ nets.verifier(natural[None])[0])
    return Study(looks[1:], near[1:], far, verified, palette(natural, inside), _prints(layer, frame, count, tuning))


def _prints(layer: Picture, frame: Floats, count: int, tuning: Regions) -> list[Print]:
    """A book cover or a card that fills its one photo is all object, though its mask covers only a part."""
    regions = [box_of(layer[..., 3]), WHOLE] if count <= 2 else [box_of(layer[..., 3])]
    most, prints = min(tuning.keypoints.most, tuning.teaching.keypoints // (count * len(regions)) + 1), []
    for region in regions:
        found = Keypoints.detect(layer[..., :3], region.grown(0.03), most, tuning.keypoints)
        x, y = np.minimum(found.points[:, :2].astype(int), np.array(layer.shape[1::-1]) - 1).T
        on_object = layer[y, x, 3] > 20
        kept = on_object | (region is WHOLE)
        prints.append(Print(found.points[kept], found.descriptors[kept], on_object[kept], frame))
    return prints


def _tensors(studies: Sequence[Study]) -> Tensors:
    looks = np.array([study.looks[0] for study in studies])
    near = unit(np.mean([study.near[0] for study in studies], 0))
    far = unit(np.mean([study.far for study in studies if study.far is not None] or [near], 0))
    turned = [study for study in studies if len(study.looks) > 1]
    turned_near = unit(np.mean([study.near[1:] for study in turned] or [near[None]], (0, 1)))
    turned_looks = np.mean([study.looks[1:] for study in turned] or [np.tile(looks.mean(0), (3, 1))], 0)
    prints = [one for study in studies for one in study.prints]
    return {
        "search": np.array([(far + near) / 2, turned_near]),
        "looks": unit(np.vstack([looks.mean(0), turned_looks])),
        "look_views": looks,
        "verifier_views": np.array([study.verified for study in studies if study.verified is not None]),
        "palettes": np.array([study.palette for study in studies], np.float16),
        "print_sizes": np.array([len(one.points) for one in prints]),
        "print_frames": np.array([one.frame for one in prints]),
        "points": np.concatenate([one.points for one in prints]),
        "descriptors": np.concatenate([one.descriptors for one in prints]),
        "on_object": np.concatenate([one.on_object for one in prints]),
    }


def _framing_advice(masks: Sequence[Picture], standing_out: float, tuning: Teaching) -> tuple[Advice, ...]:
    if standing_out < tuning.stands_out:
        return (advice.NOTHING_FOUND,)
    if np.median([max(cv2.boundingRect(mask)[2:]) / max(mask.shape) for mask in masks]) < tuning.small:
        return (advice.TOO_SMALL,)
    touching = [max(np.mean(edge > 127) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])) for mask in masks]
    return (advice.CUT_OFF,) if np.median(touching) > tuning.cut_off else ()

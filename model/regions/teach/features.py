"""One object's features, from its own examples alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from whatsit.model import advice
from whatsit.model.checkpoint import Regions
from whatsit.model.example import Example
from whatsit.model.exposure import exposed, tint_of
from whatsit.model.inspection import Inspection
from whatsit.model.media import jpeg
from whatsit.model.picture import Picture
from whatsit.model.pipeline import ObjectFeatures
from whatsit.model.process.cores import Spread
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.teach.inspect import likeness
from whatsit.model.regions.teach.label import read_label
from whatsit.model.regions.teach.outline import box_of
from whatsit.model.regions.teach.rehearse import rehearse
from whatsit.model.regions.teach.segment import segment
from whatsit.model.regions.teach.study import Study, study
from whatsit.model.regions.teach.views import views_of
from whatsit.model.similarity import unit
from whatsit.model.tensors import Tensors


def teach(
    inspections: Sequence[Inspection],
    read: Callable[[int], Example],
    nets: Networks,
    tuning: Regions,
    edge_filter: bool,
    spread: Spread,
) -> ObjectFeatures:
    """A few examples are studied together, so the work is bounded. The rest add the features of their inspections."""
    settings = tuning.teaching
    studied = _most_varied(inspections, settings.studied_examples)
    work = inspections[0].work
    as_seen = work[0] if work else views_of([read(number) for number in studied], settings.views, edge_filter)
    views = [replace(view, picture=exposed(view.picture, tuning.exposure)) for view in as_seen]
    unchanged = all(one.picture is other.picture for one, other in zip(views, as_seen, strict=True))
    masks, standing_out = work[1:] if work and unchanged else segment(views, nets, tuning, spread)
    boxes = {number: box_of(mask) for number, mask in zip(studied, masks, strict=False)}
    astray = standing_out < np.minimum(settings.astray, np.median(standing_out) / 2)
    kept = [n for n, view in enumerate(views) if view.box or not (view.filmed and astray[n])]
    pictures, masks = [views[n].picture for n in kept], [masks[n] for n in kept]

    studies = list(spread(lambda n: study(pictures[n], masks[n], n, len(kept), nets, tuning), range(len(kept))))
    tensors = _tensors(studies)
    tensors["tint"] = np.array([np.mean([tint_of(one, tuning.light) for one in pictures])], np.float32)
    faults = rehearse(tensors, pictures, masks, nets, tuning)
    for name in ("look_views", "palettes"):
        others = [one.tensors[name][:1] for number, one in enumerate(inspections) if number not in studied]
        tensors[name] = np.concatenate([tensors[name], *others])
    variety = 1 - float((tensors["look_views"] @ tensors["look_views"].T).min())

    def in_full(number: int) -> Picture:
        return exposed(jpeg.decode(views[kept[number]].kept), tuning.exposure)

    label = read_label(masks, in_full, nets.ocr, tuning.reading, spread)
    if label is None:
        return ObjectFeatures(tensors, variety, boxes, advice=faults)
    faults += (advice.UNREADABLE,) if label.plain and not label.legible else ()
    return ObjectFeatures(tensors | {"label": label.to_array()}, variety, boxes, label.text, faults)


def _most_varied(inspections: Sequence[Inspection], count: int) -> list[int]:
    """In their order. They stand for the rest as well as they can, and those with the user's box go first."""
    if len(inspections) <= count:
        return list(range(len(inspections)))
    cosines, marked = likeness(inspections), np.array([one.marked for one in inspections])
    covered, chosen = np.zeros(len(cosines), np.float32), list[int]()
    for turn in range(count):
        gains = np.maximum(cosines, covered).mean(1) + marked * (2 * turn < count)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, cosines[chosen[-1]])
    return sorted(chosen)


def _tensors(studies: Sequence[Study]) -> Tensors:
    looks = np.array([one.looks[0] for one in studies])
    near = unit(np.mean([one.near[0] for one in studies], 0))
    far = unit(np.mean([one.far for one in studies if one.far is not None] or [near], 0))
    turned = [one for one in studies if len(one.looks) > 1]
    turned_near = unit(np.mean([one.near[1:] for one in turned] or [near[None]], (0, 1)))
    turned_looks = np.mean([one.looks[1:] for one in turned] or [np.tile(looks.mean(0), (3, 1))], 0)
    prints = [each for one in studies for each in one.prints]
    patches = [one.patches.to_tensors() for one in studies if one.patches]
    return {
        **{name: np.array([one[name] for one in patches]) for name in patches[0]},
        "search": np.array([(far + near) / 2, turned_near]),
        "looks": unit(np.vstack([looks.mean(0), turned_looks])),
        "look_views": looks,
        "verifier_views": np.array([one.verified for one in studies if one.verified is not None]),
        "palettes": np.array([one.palette for one in studies], np.float16),
        "print_sizes": np.array([len(one.points) for one in prints]),
        "print_frames": np.array([one.frame for one in prints]),
        "print_views": np.array([one.view for one in prints]),
        "points": np.concatenate([one.points for one in prints]),
        "descriptors": np.concatenate([one.descriptors for one in prints]),
        "on_object": np.concatenate([one.on_object for one in prints]),
    }

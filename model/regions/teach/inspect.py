"""Whether one example shows a thing at all, how well it is framed, and what it looks like."""

from collections.abc import Sequence

import cv2
import numpy as np

from whatsit.model import advice
from whatsit.model.advice import Advice
from whatsit.model.checkpoint import Regions
from whatsit.model.coach import Aim
from whatsit.model.example import Example, Lesson
from whatsit.model.inspection import Inspection, Kinship
from whatsit.model.picture import Floats, Picture, shrink
from whatsit.model.process.cores import Spread
from whatsit.model.query_image import recording_advice
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.teach.outline import box_of
from whatsit.model.regions.teach.saliency import View
from whatsit.model.regions.teach.segment import segment
from whatsit.model.regions.teach.study import glance
from whatsit.model.regions.teach.views import FILMED_SIDE, views_of
from whatsit.model.tuning import Teaching


def inspect(
    example: Example, nets: Networks, tuning: Regions, edge_filter: bool, spread: Spread, alone: bool
) -> Inspection:
    """An example that is `alone` has no others to be compared with.

    It is outlined as it was filmed. Brightened, the grain of a dim floor would stand out as a thing does.
    """
    settings, views = tuning.teaching, views_of([example], tuning.teaching.views, edge_filter)
    masks, standing_out = segment(views, nets, tuning, spread)
    filmed, best_first = views[0].filmed, np.argsort(-standing_out, kind="stable")
    # People start and stop with the camera astray, so only the better half of the views count.
    typical = np.median(standing_out[best_first[: -(-len(views) // 2)]])
    faults = recording_advice([view.picture for view in views])
    empty = not example.box and (advice.DARK in faults or typical < settings.stands_out[filmed])
    if empty and advice.DARK not in faults:
        faults = (*faults, advice.NOTHING_FOUND)
    lesson = Lesson(box_of(masks[0]), faults or framing_advice(masks, settings), not empty, filmed)
    if alone:
        return Inspection(lesson, {}, work=(views, masks, standing_out))
    chosen = best_first[: settings.glanced_views].tolist()
    glances = list(spread(lambda n: glance(views[n].picture, masks[n], nets, tuning.exposure), chosen))
    return Inspection(lesson, {name: np.array([one[name] for one in glances], np.float16) for name in glances[0]})


def aim(picture: Picture, nets: Networks, tuning: Regions) -> Aim:
    settings, picture = tuning.teaching, shrink(picture, FILMED_SIDE)
    (mask,), (standing_out,) = segment([View(0, picture)], nets, tuning)
    if standing_out < settings.stands_out[True]:
        return Aim(None, advice.NOTHING_IN_VIEW, None, settings.new_side)
    box = box_of(mask)
    if box.side < settings.far:
        return Aim(box, advice.TOO_FAR, None, settings.new_side)
    if framing_advice([mask], settings):
        return Aim(box, advice.PARTLY_IN_VIEW, None, settings.new_side)
    seen = glance(picture, mask, nets, tuning.exposure, verified=False)
    return Aim(box, None, seen["look_views"], settings.new_side)


def framing_advice(masks: Sequence[Picture], tuning: Teaching) -> tuple[Advice, ...]:
    if np.median([max(cv2.boundingRect(mask)[2:]) / max(mask.shape) for mask in masks]) < tuning.small:
        return (advice.TOO_SMALL,)
    touching = [max(np.mean(edge > 127) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])) for mask in masks]
    return (advice.CUT_OFF,) if np.median(touching) > tuning.cut_off else ()


def likeness(inspections: Sequence[Inspection]) -> Floats:
    """(examples, examples): between their most similar views, the mean of the backbone's and the verifier's cosine."""
    own = [
        np.hstack([one.tensors["look_views"], one.tensors["verifier_views"]], dtype=np.float32) for one in inspections
    ]
    views, starts = np.concatenate(own), np.cumsum([0, *map(len, own[:-1])])
    return np.asarray(np.maximum.reduceat(np.maximum.reduceat(views @ views.T / 2, starts, 0), starts, 1))


def kinship(inspections: Sequence[Inspection], tuning: Teaching) -> Kinship:
    cosines = likeness(inspections)
    return Kinship(*(cosines >= least for least in tuning.same_thing))

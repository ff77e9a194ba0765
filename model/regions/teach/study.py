"""What one view shows of an object."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from whatsit.model.box import WHOLE
from whatsit.model.checkpoint import CROP_SIDE, Regions
from whatsit.model.exposure import exposed
from whatsit.model.picture import Floats, Picture, resize, shrink
from whatsit.model.regions.crops import CROP_CELLS, coverage, crop, framing, pooling
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.teach.augment import at_several_sizes, on_ground
from whatsit.model.regions.teach.outline import box_of
from whatsit.model.regions.verify.colour import palette
from whatsit.model.regions.verify.keypoints import Keypoints, Print
from whatsit.model.regions.verify.patches import Patches
from whatsit.model.similarity import unit
from whatsit.model.tensors import Tensors
from whatsit.model.tuning import Exposure


@dataclass(frozen=True)
class Study:
    looks: Floats
    """(1 + turns, look width): upright, and then by quarter turns."""
    near: Floats
    """(1 + turns, search width)."""
    far: Floats | None
    verified: Floats | None
    patches: Patches | None
    palette: Floats
    prints: list[Print]


def study(picture: Picture, mask: Picture, number: int, count: int, nets: Networks, tuning: Regions) -> Study:
    """Of view `number` among `count`."""
    settings, box = tuning.teaching, box_of(mask)
    layer = cast(Picture, cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA))
    layer[..., 3] = mask
    frame = framing(box, picture)
    framed = crop(layer, frame, tuning.exposure)
    natural, moved, inside = framed[..., :3], on_ground(framed, number), coverage(framed[..., 3].copy())
    distant = resize(shrink(moved, settings.distant_side), CROP_SIDE, CROP_SIDE)
    turns = (1, 2, 3) if number < settings.turned_views else ()
    searched, looked = nets.look([distant, natural, *(np.rot90(moved, turn) for turn in turns)])
    shares = np.array([np.rot90(inside.reshape(CROP_CELLS, -1), turn).ravel() for turn in (0, 0, *turns)])
    looks = unit((pooling(shares)[:, None] @ looked)[:, 0])
    looks[1] = unit(looks[0] + looks[1])
    near = unit((shares[:, None] ** 2 @ searched)[:, 0])

    far = verified = patches = None
    if number < settings.staged_views:
        canvas, copies = at_several_sizes(layer[box.slices(picture.shape)], number)
        far = unit(copies**2 @ nets.search(canvas[None]).reshape(copies.shape[1], -1)).mean(0)
    if number < settings.verified_views:
        by_verifier = nets.verifier(natural[None])[0]
        verified = unit(pooling(inside) @ by_verifier)
        patches = Patches.of(by_verifier, looked[0] + looked[1], inside, tuning.matching)
    prints = _prints(layer, frame, number, count, tuning)
    return Study(looks[1:], near[1:], far, verified, patches, palette(natural, inside), prints)


def glance(picture: Picture, mask: Picture, nets: Networks, exposure: Exposure, verified: bool = True) -> Tensors:
    """Only the features of the view itself, brightened if it is dim."""
    framed = crop(np.dstack([exposed(picture, exposure), mask]), framing(box_of(mask), picture), exposure)
    natural, inside = framed[..., :3], coverage(framed[..., 3].copy())
    features = {"look_views": unit(pooling(inside) @ nets.look([natural])[1][0]), "palettes": palette(natural, inside)}
    return features | ({"verifier_views": unit(pooling(inside) @ nets.verifier(natural[None])[0])} if verified else {})


def _prints(layer: Picture, frame: Floats, number: int, count: int, tuning: Regions) -> list[Print]:
    """A book cover or a card that fills its one photo is all object, though its mask covers only a part."""
    regions = [box_of(layer[..., 3]), WHOLE] if count <= 2 else [box_of(layer[..., 3])]
    most, prints = min(tuning.keypoints.most, tuning.teaching.keypoints // (count * len(regions)) + 1), []
    for region in regions:
        found = Keypoints.detect(layer[..., :3], region.grown(0.03), most, tuning.keypoints)
        x, y = np.minimum(found.points[:, :2].astype(int), np.array(layer.shape[1::-1]) - 1).T
        on_object = layer[y, x, 3] > 20
        kept = on_object | (region is WHOLE)
        prints.append(Print(found.points[kept], found.descriptors[kept], on_object[kept], frame, number))
    return prints

"""A mask of the object in each teaching view."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import SEGMENTER_SIDE, Regions
from whatsit.model.picture import Floats, Picture, resize
from whatsit.model.process.cores import Spread
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.teach.outline import box_of, outline
from whatsit.model.regions.teach.saliency import GRID, View, find_object, motion
from whatsit.model.tuning import Outline


def segment(
    views: Sequence[View], networks: Networks, tuning: Regions, spread: Spread = map
) -> tuple[list[Picture], Floats]:
    """A mask of each view at its own size, and how far the object stands out in it.

    An object that is small in its view is found again in a crop around it, where it has more patches.
    """

    def describe(some: Sequence[View]) -> Floats:
        squares = [resize(view.picture, SEGMENTER_SIDE, SEGMENTER_SIDE)[None] for view in some]
        return np.concatenate(list(spread(networks.segmenter, squares)))

    def find(numbers: Sequence[int]) -> tuple[list[Picture], Floats]:
        chances, standing_out = find_object(patches, parts, networks.hand, tuning.saliency)
        grids, inside = chances.reshape(-1, GRID, GRID), tuning.saliency.inside
        masks = spread(lambda n: outline(parts[n].picture, grids[n], parts[n].box, inside, tuning.outline), numbers)
        return list(masks), standing_out

    patches, parts, regions = describe(views), list(views), [WHOLE] * len(views)
    for example in {view.example for view in views}:
        own = [number for number, view in enumerate(views) if view.example == example]
        if (moving := motion(patches[own], tuning.saliency)) is not None:
            for number, one in zip(own, moving, strict=True):
                parts[number] = replace(views[number], moving=one)
    found, contrast = find(range(len(views)))
    standing_out = np.array([_standing_out(*view) for view in zip(contrast, found, patches[..., -1], strict=True)])
    if small := [number for number, mask in enumerate(found) if box_of(mask).side < tuning.saliency.zoom_under]:
        for number in small:
            regions[number] = _surroundings(views[number].box or box_of(found[number]), views[number].picture)
            parts[number] = _cropped(parts[number], regions[number])
        patches[small] = describe([parts[number] for number in small])
        for number, mask in zip(small, find(small)[0], strict=True):
            found[number] = mask
    masks = [np.zeros(view.picture.shape[:2], np.uint8) for view in views]
    for mask, region, part in zip(masks, regions, found, strict=True):
        place = region.slices(mask.shape)
        mask[place] = cv2.resize(part, mask[place].shape[::-1])
    for number, view in enumerate(views):
        if (
            not view.box
            and (sheet := _printed_sheet(view.picture, masks[number], networks, tuning.outline)) is not None
        ):
            masks[number], standing_out[number] = sheet, 1
    return masks, standing_out


def _printed_sheet(picture: Picture, mask: Picture, networks: Networks, tuning: Outline) -> Picture | None:
    """A card or a plain pack that fills its view has no ground, so a word or two stand out. All its print is meant."""
    small, inside = picture[::8, ::8].astype(np.int16), mask[::8, ::8] > 127
    on_paper = np.abs(small - np.median(small, (0, 1))).max(-1) < tuning.same_paper
    if not inside.any() or min(on_paper.mean(), on_paper[inside].mean()) < tuning.paper_share:
        return None
    strips = [strip for strip in networks.ocr.detect(picture) if strip.is_long]
    box = box_of(mask)
    covered = [box.holds_centre_of(strip.box_in(picture.shape)) for strip in strips]
    if all(covered) or not (any(covered) or on_paper[inside].mean() > tuning.blank_share):
        return None
    corners = np.concatenate([strip.corners for strip in strips])
    points = np.vstack([np.column_stack([corners.real, corners.imag]), 8 * np.argwhere(inside)[:, ::-1]])
    return np.asarray(cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(points.astype(np.int32)), 255), np.uint8)


def _standing_out(contrast: float, mask: Picture, attention: Floats) -> float:
    """A thing differs from its ground, has an outline of its own, and gets at least its share of the attention.

    A knee or a table's corner runs out of the picture, and a stain on the floor is ignored.
    """
    inside = mask > 127
    outline = inside & ~cv2.erode(inside.view(np.uint8), np.ones((3, 3)), borderValue=0).view(bool)
    enclosed = np.count_nonzero(outline[1:-1, 1:-1]) / np.count_nonzero(outline)
    shares = cv2.resize(mask, (GRID, GRID), interpolation=cv2.INTER_AREA).ravel() + 1e-6
    attended = float(np.average(attention, weights=shares) / attention.mean())
    return float(contrast * enclosed * min(1, attended) ** 0.5)


def _surroundings(box: Box, picture: Picture) -> Box:
    size = np.array(picture.shape[1::-1])
    reach = max(0.9 * (size * (box.width, box.height)).max(), 24) / size
    return Box.between(*(box.centre - reach), *(box.centre + reach))


def _cropped(view: View, region: Box) -> View:
    box, moving = view.box, view.moving
    if box:
        left, top = (box.x - region.x) / region.width, (box.y - region.y) / region.height
        box = Box.between(left, top, left + box.width / region.width, top + box.height / region.height)
    if moving is not None:
        fine = cv2.resize(moving.reshape(GRID, GRID), (SEGMENTER_SIDE, SEGMENTER_SIDE))
        moving = np.asarray(cv2.resize(fine[region.slices(fine.shape)], (GRID, GRID)), np.float32).ravel()
    return replace(view, picture=view.picture[region.slices(view.picture.shape)], box=box, moving=moving)

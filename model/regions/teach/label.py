"""Reading what is printed on the object in its teaching views, and not what is around it."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from whatsit.model.picture import Picture, resize
from whatsit.model.process.cores import Spread
from whatsit.model.regions.teach.outline import box_of
from whatsit.model.text.barcodes import read_codes
from whatsit.model.text.label import Face, Label, is_read, spoken
from whatsit.model.text.line import Code, Line, Strip
from whatsit.model.text.ocr import Ocr
from whatsit.model.tuning import Reading

EDGES_SIDE = 192


def read_label(
    masks: Sequence[Picture],
    in_full: Callable[[int], Picture],
    ocr: Ocr,
    tuning: Reading,
    spread: Spread,
) -> Label | None:
    """`in_full` decodes a view at the size at which it was kept. The first few views say whether it has any print."""

    def read_views(numbers: Sequence[int]) -> dict[int, tuple[Face, list[Code]]]:
        results = spread(lambda number: _read_view(in_full(number), masks[number], ocr, tuning), numbers)
        return dict(zip(numbers, results, strict=True))

    first = read_views(range(0, len(masks), -(-len(masks) // tuning.first_views)))
    if not any(codes or face.plain or spoken(face.lines, tuning) for face, codes in first.values()):
        return None
    every = first | read_views([number for number in range(len(masks)) if number not in first])
    read = [every[number] for number in range(len(masks))]
    codes = {(code.kind, code.value): code for _, own in read for code in own}
    label = Label([face for face, _ in read], list(codes.values()), tuning)
    return label if label.codes or label.plain or sum(len(word.text) for word in label.key) >= 3 else None


def _read_view(picture: Picture, mask: Picture, ocr: Ocr, tuning: Reading) -> tuple[Face, list[Code]]:
    """Places are given in the mask's pixels, as the keypoints' are."""
    factor, box = picture.shape[1] / mask.shape[1], box_of(mask)
    hull = cv2.convexHull(np.argwhere(mask[::4, ::4] >= mask[::4, ::4].max() / 2)[:, ::-1].astype(np.float32) * 4)

    def on_object(place: complex) -> bool:
        return cv2.pointPolygonTest(hull, (place.real / factor, place.imag / factor), False) >= 0

    region, scale = box.grown(tuning.margin), max(cv2.contourArea(hull), 1) ** 0.5
    strips = ocr.detect_on(picture, region, tuning.tallest * scale * factor, on_object)
    lines = ocr.read(picture, strips[: tuning.taught_lines])
    in_mask = [strip.scaled(1 / factor) for strip in strips]
    printed, artwork = _edges(resize(picture, *mask.shape[::-1]), mask, in_mask) if lines else (0, 1)
    read, room = [line.strip for line in lines if is_read(line, tuning)], tuning.taught_lines - len(lines)
    if read and room and artwork <= tuning.artwork_edges:
        missed = [one for one in ocr.detect_missed(picture, read[:2], strips) if on_object(one.centre)]
        lines += ocr.read(picture, missed[:room])
    lines = [line.scaled(1 / factor) for line in lines]
    face = Face(
        lines,
        Strip.around(hull[:, 0] @ (1, 1j), [*in_mask, *(line.strip for line in lines)]),
        _is_plain(lines, printed, artwork, tuning),
    )
    return face, [code for code in read_codes(picture, region) if on_object(code.centre)]


def _is_plain(lines: Sequence[Line], printed: float, artwork: float, tuning: Reading) -> bool:
    """Whether the object has a good deal of print and little artwork, or a few lines and next to no artwork."""
    lengths = [abs(line.strip.along) / line.strip.height for line in lines if line.is_long]
    if sum(lengths) < tuning.least_print or artwork > tuning.artwork_edges:
        return False
    fewest_lines, most_artwork = tuning.sparse
    return printed >= tuning.print_edges or (len(lengths) >= fewest_lines and artwork <= most_artwork)


def _edges(picture: Picture, mask: Picture, strips: Sequence[Strip]) -> tuple[float, float]:
    """The share of the object that the edges of its print cover, and the share of the rest that other edges cover."""
    printed = np.zeros_like(mask)
    for strip in strips:
        cv2.fillConvexPoly(printed, np.column_stack([strip.corners.real, strip.corners.imag]).astype(np.int32), 255)
    place, size = box_of(np.maximum(mask, printed)).slices(mask.shape), (EDGES_SIDE, EDGES_SIDE)
    edges = cv2.Canny(cv2.GaussianBlur(resize(picture[place], *size), (0, 0), 0.8), 40, 90) > 0
    inside = cv2.erode(resize(mask[place], *size), np.ones((13, 13)), borderValue=0) > 127
    in_print = resize(printed[place], *size) > 0
    printed_share = np.count_nonzero(edges & in_print) / (np.count_nonzero(inside | in_print) + 1)
    artwork = np.count_nonzero(edges & inside & ~in_print) / (np.count_nonzero(inside & ~in_print) + 1)
    return float(printed_share), float(artwork)

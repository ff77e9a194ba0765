"""Reading a thing's print, and comparing it with the labels of the objects that it is like."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import MARGIN, uncrop
from whatsit.model.regions.verify.evidence import COLUMN, Evidence, evidence_of
from whatsit.model.regions.verify.keypoints import Match
from whatsit.model.regions.verify.look import Look
from whatsit.model.text.barcodes import read_codes
from whatsit.model.text.compare import Agreement, compare
from whatsit.model.text.label import spoken
from whatsit.model.text.labels import Labels
from whatsit.model.text.line import Line, Strip
from whatsit.model.text.ocr import PLAIN_SIGHT, Ocr
from whatsit.model.text.words import words_of
from whatsit.model.tuning import Reading


def read(
    look: Look, matches: Mapping[int, Match], query: QueryImage, labels: Labels, ocr: Ocr, tuning: Reading
) -> tuple[Evidence, tuple[str, ...]]:
    """It costs nothing unless the thing is like an object that has a label."""
    cosines, evidence = look.evidence[:, COLUMN["cosine"]], evidence_of(len(look.evidence))
    likely = (index for index in labels.by_object if cosines[index] >= min(tuning.worth_reading, cosines.max()))
    chosen = {
        index: labels.by_object[index] for index in sorted(likely, key=lambda i: -cosines[i])[: tuning.most_labels]
    }
    if not chosen:
        return evidence, ()
    picture, (height, width) = query.picture, query.picture.shape[:2]
    box = _whole_thing(look.box, [matches[index] for index in chosen if index in matches], (width, height))

    def holds(box: Box, place: complex) -> bool:
        return box.holds_centre_of(Box(place.real / width, place.imag / height, 0, 0))

    region, scale = box.grown(tuning.margin), (box.area * width * height) ** 0.5
    on_thing = ocr.detect_on(picture, region, tuning.tallest * scale, lambda place: holds(box, place))
    lines = ocr.read(picture, on_thing[: tuning.lines])
    has_codes = any(label.codes for label in chosen.values())
    codes = [code for code in read_codes(picture, region) if holds(box, code.centre)] if has_codes else []

    def compare_all() -> dict[int, Agreement]:
        words, agreements = words_of(lines), {}
        for index, label in chosen.items():
            rivals = {word.text for other in chosen.values() if other is not label for word in other.key}
            affines = {one.view: one.affine} if (one := matches.get(index)) and one.inliers >= tuning.aligning else {}
            agreements[index] = compare(label, words, codes, rivals, affines)
        return agreements

    agreements = compare_all()
    plain = (one for index, one in agreements.items() if chosen[index].plain and one.placed)
    likeliest = max(plain, key=lambda one: one.share, default=None)

    def is_on_it(strip: Strip) -> bool:
        """A box can take in a neighbouring pack."""
        return not (likeliest and likeliest.extent) or likeliest.extent.holds(strip.centre)

    if likeliest:  # It is confirmed by its print alone, so a "Forte" must not be overlooked.
        missed = ocr.detect_missed(picture, likeliest.placed, [line.strip for line in lines])
        if further := ocr.read(picture, [*filter(is_on_it, missed)][: tuning.lines]):
            lines += further
            agreements = compare_all()
    if unsettled := _unsettled(agreements.values(), lines)[: tuning.sought_lines]:
        for strip in unsettled:
            lines = ocr.read_again(picture, strip, lines)
        agreements = compare_all()

    for index, one in agreements.items():
        letters = sum(map(len, {word.text for word in chosen[index].key}))  # A make's name alone is on all its packs.
        said = one.share * letters / (letters + tuning.few_letters), one.strange, one.confirmed - one.contradicted
        evidence[index, [COLUMN["words"], COLUMN["strange"], COLUMN["label"]]] = said
    return evidence, spoken([line for line in lines if is_on_it(line.strip)], tuning)


def _unsettled(agreements: Iterable[Agreement], lines: Sequence[Line]) -> list[Strip]:
    """Where a label says that a line should be, and none was read clearly from end to end.

    The detector can miss a short line, such as a dose, and break up or cut off a long one. Each strip is lengthened at
    both ends, and one where a still longer line was found is left alone, so that "2.5" is never cut down to "5".
    """
    strips: list[Strip] = []
    for agreement in sorted(agreements, key=lambda one: -one.share):
        for wanted in agreement.wanted:
            spare = wanted.height / 2 / abs(wanted.along)
            strip, there = wanted.part(-spare, 1 + spare), [line for line in lines if wanted.meets(line.strip)]
            clear = any(
                line.legibility >= PLAIN_SIGHT and line.strip.spans(wanted, wanted.height / 2) for line in there
            )
            longer = any(strip.meets(line.strip) and not strip.spans(line.strip, 0) for line in lines)
            if not (clear or longer or any(map(wanted.meets, strips))):
                strips.append(strip)
    return strips


def _whole_thing(box: Box, matches: list[Match], size: tuple[int, int]) -> Box:
    """A look may have settled on the artwork alone. Matching keypoints say where the rest of the thing is."""
    if not matches:
        return box
    whole = uncrop(WHOLE.grown((1 / MARGIN - 1) / 2), max(matches, key=lambda one: one.inliers).frame, size)
    corners = np.array([(one.x, one.y, one.x + one.width, one.y + one.height) for one in (box, whole)])
    return Box.between(*corners[:, :2].min(0), *corners[:, 2:].max(0))

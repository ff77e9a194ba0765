"""Whether the print on a thing agrees with an object's label.

Words that the two share say where each taught word should be. A word counts against the object only if it stands in the
place of a taught one, so a neighbour's print, a sticker or a word lost in glare does not.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

import numpy as np

from whatsit.model.picture import Floats
from whatsit.model.text.label import Face, Label
from whatsit.model.text.line import Code, Strip
from whatsit.model.text.words import Word, amounts, could_be, differ_by_a_letter, is_slip, qualifiers
from whatsit.model.tuning import Reading

Pair = tuple[Word, Word]
"""A taught word and a seen one."""
Carry = Callable[[Strip], Strip]
"""From a teaching view to the picture."""


@dataclass(frozen=True)
class Agreement:
    share: float
    """Of the letters of the label's key, those that were read."""
    strange: float
    """Of the letters that were surely read on the thing, those in words that the object doesn't have."""
    confirmed: bool
    contradicted: bool
    wanted: Sequence[Strip]
    """Where the lines of the key that were not read should be."""


@dataclass(frozen=True)
class Alignment:
    """A teaching view, laid over the picture."""

    face: Face
    carry: Carry
    pairs: Sequence[Pair]
    """The words that agree, and are in their places."""


def compare(
    label: Label, seen: Sequence[Word], codes: Sequence[Code], rivals: Collection[str], affines: Mapping[int, Floats]
) -> Agreement:
    """`rivals` are the words of the user's other objects, which are never taken for a slip.

    `affines` maps teaching views into the picture, where their keypoints match. It serves if no word does.
    """
    tuning, taken = label.tuning, _taken(seen, {*rivals} - label.vocabulary) - label.vocabulary
    aligned = list(_alignments(label, [word for word in seen if word.text not in taken], affines))
    agreed = {taught.text for one in aligned for taught, _ in one.pairs}
    explained = {word for one in aligned for _, word in one.pairs}
    sure = [word for word in seen if word.sureness >= tuning.sure]
    unexplained = [word for word in sure if word not in explained]
    replaced = any(_is_swapped(one) or _is_replaced(one, label, agreed, unexplained, taken) for one in aligned)

    extents = [one.carry(one.face.extent) for one in aligned]
    on_thing = [word for word in sure if 2 * sum(one.holds(word.strip.centre) for one in extents) >= len(extents)]
    unknown = [word for word in on_thing if word not in explained and not _is_among(word, label.vocabulary, taken)]
    long, long_unknown = ([word for word in words if len(word.text) >= 4] for words in (on_thing, unknown))
    strange = _letters(long_unknown) / max(_letters(long), tuning.few_letters)
    large = {*_prominent(seen, explained, label)}.intersection(on_thing) - explained
    added = [word for word in large if word.text in taken or not _is_its_own(word, label, aligned)]
    renamed = any(len(word.text) >= 3 and word.line == one.line for word in added for one in explained)

    front = next((one for one in aligned if one.face is label.front), None)
    in_front = {taught for taught, _ in front.pairs} if front else set()
    unread = [word for word in label.key if word not in in_front and (word.is_number or word.text not in agreed)]
    share = 1 - _letters(unread) / _letters(label.key) if label.key else 0
    same_code, other_code = _compare_codes(label.codes, codes)
    contradicted = (
        other_code or replaced or (label.plain and label.legible and (renamed or (not agreed and strange > 0.5)))
    )
    confirmed = not contradicted and (same_code or (label.legible and share == 1 and not added))
    lines = dict.fromkeys(word.line for word in unread)
    wanted = [front.carry(label.front.lines[number].strip) for number in lines] if front and not contradicted else []
    return Agreement(1 if same_code else share, strange, confirmed, contradicted, wanted)


def _taken(seen: Sequence[Word], rivals: Collection[str]) -> set[str]:
    """The words that spell a rival's, alone or with their neighbour."""
    runs = [*zip(seen), *(pair for pair in pairwise(seen) if pair[0].line == pair[1].line)]
    return {word.text for run in runs if "".join(word.text for word in run) in rivals for word in run}


def _alignments(label: Label, seen: Sequence[Word], affines: Mapping[int, Floats]) -> Iterator[Alignment]:
    for number, face in enumerate(label.faces):
        pairs = list(_alike(face.words, seen))
        if carry := _align(pairs, label.tuning) or (_by_affine(affines[number]) if number in affines else None):
            yield Alignment(face, carry, [pair for pair in pairs if _in_place(carry, *pair, label.tuning.astray)])


def _is_replaced(
    aligned: Alignment, label: Label, agreed: Collection[str], unexplained: Sequence[Word], taken: Collection[str]
) -> bool:
    """Whether another word stands in the place of a taught one. One from another of its sides may be misplaced."""
    prominent, found = label.prominent(aligned.face), {taught for taught, _ in aligned.pairs}
    for taught in label.read_well(aligned.face):
        if (
            taught.sureness >= label.tuning.sure
            and taught not in found
            and (taught.is_number or taught.text not in agreed)
        ):
            own = label.large_print if taught in prominent else label.vocabulary
            others = (word for word in unexplained if not _is_among(word, own - {taught.text}, taken))
            if any(_replaces(word, taught, aligned, label) for word in others):
                return True
    return False


def _is_its_own(word: Word, label: Label, aligned: Sequence[Alignment]) -> bool:
    """Whether a word that agrees with none may still be the label's: poorly read in its place, or on another side.

    That its letters occur in a taught word is not enough, or "Omeprazole Pro" would pass for "Omeprazole".
    """
    if word.is_number or len(word.text) < 3:
        return False
    for one in aligned:
        for taught in {*one.face.words} - {taught for taught, _ in one.pairs}:
            alike = could_be(word.text, taught.text) or differ_by_a_letter(word.text, taught.text)
            if alike and _in_place(one.carry, taught, word, label.tuning.astray):
                return True
    apart = all(word.line != seen.line for one in aligned for _, seen in one.pairs)
    cut_off = apart and any(text.startswith(word.text) or text.endswith(word.text) for text in label.large_print)
    return cut_off or any(is_slip(word.text, text) for text in label.vocabulary)


def _prominent(seen: Sequence[Word], explained: Collection[Word], label: Label) -> list[Word]:
    """Those that would be prominent on the label and are set like it, as the "Forte" of another product is.

    A dose that the label lacks is among them, since teaching may have missed the object's own.
    """
    name, tuning = max(explained, key=lambda word: word.size, default=None), label.tuning
    if name is None:
        return []
    doses = {number for number, _ in amounts(seen) if number.text not in label.vocabulary}
    telling = doses | {word for word in qualifiers(seen, name) if len(word.text) >= 4}
    least, lines = (tuning.prominent, tuning.prominent_number), {word.line for word in explained}
    return [
        word
        for word in seen
        if (len(word.text) > 1 or word in doses or word.line in lines)
        and word.size >= name.size * least[word in telling]
        and word.strip.runs_with(name.strip)
    ]


def _is_swapped(aligned: Alignment) -> bool:
    """Whether a line has the taught numbers in another order. Those of "5/10" and "10/5" are nearly in place."""
    by_line: dict[tuple[int, int], list[Pair]] = {}
    for taught, seen in aligned.pairs:
        if taught.is_number:
            by_line.setdefault((taught.line, seen.line), []).append((taught, seen))
    for pairs in by_line.values():
        taught_order, seen_order = (_in_order({pair[side] for pair in pairs}) for side in (0, 1))
        if taught_order != seen_order and sorted(taught_order) == sorted(seen_order):
            return True
    return False


def _in_order(words: Collection[Word]) -> list[str]:
    """Of one line."""
    return [word.text for word in sorted(words, key=lambda word: -word.strip.offset(0).real)]


def _letters(words: Sequence[Word]) -> int:
    return sum(len(word.text) for word in words)


def _compare_codes(taught: Sequence[Code], seen: Sequence[Code]) -> tuple[bool, bool]:
    """A maker puts one QR code on all its products, so only a product's number confirms it."""
    own = {(code.kind, code.value) for code in taught}
    same = {code.kind for code in seen if (code.kind, code.value) in own}
    other = ({code.kind for code in seen} & {kind for kind, _ in own}) - same
    return "product" in same, "product" not in same and bool(other)


def _alike(taught: Sequence[Word], seen: Sequence[Word]) -> Iterator[Pair]:
    """A word on one side may be several on the other, since the recogniser is careless of spaces."""
    for one in taught:
        yield from ((one, other) for other in seen if is_slip(one.text, other.text) or {one.text, other.text} in _ONES)
        for left, right in pairwise(seen):  # Glare on one letter leaves a gap in its word.
            if left.line == right.line and _lacks_one_letter(left.text, right.text, one.text):
                yield from ((one, left), (one, right))
    for words, wholes, order in ((taught, seen, 1), (seen, taught, -1)):
        texts = {whole.text: whole for whole in wholes if not whole.is_number}
        for start in range(len(words)):
            for end in range(start + 2, min(start + 4, len(words)) + 1):
                run = words[start:end]
                if run[0].line == run[-1].line and (whole := texts.get("".join(word.text for word in run))):
                    yield from ((word, whole) if order > 0 else (whole, word) for word in run)


def _lacks_one_letter(start: str, end: str, whole: str) -> bool:
    return whole[: len(start)] == start and whole[len(start) + 1 :] == end and is_slip(start + end, whole)


_ONES = ({"1", "l"}, {"1", "i"}, {"l", "i"}, {"0", "o"})
"""Characters that many fonts draw alike."""


def _align(pairs: Sequence[Pair], tuning: Reading) -> Carry | None:
    """By the most pairs that agree with each other, since a word may be printed twice."""
    whole = [pair for pair in pairs if abs(len(pair[0].text) - len(pair[1].text)) <= 1]
    anchors = [pair for pair in whole if len(pair[0].text) >= 4] or [pair for pair in whole if len(pair[0].text) >= 2]
    carries = (_fit([one]) for one in anchors)
    groups = ([pair for pair in anchors if _in_place(carry, *pair, 2 * tuning.astray)] for carry in carries)
    best = max(groups, key=lambda group: _letters([taught for taught, _ in group]), default=None)
    return _fit(best) if best else None


def _fit(anchors: Sequence[Pair]) -> Carry:
    """An affine map for each place, in which near words count most. It follows a slant and the curve of a tin."""
    sources, targets = (np.concatenate([pair[side].strip.corners for pair in anchors]) for side in (0, 1))

    @cache
    def carry(strip: Strip) -> Strip:
        offsets = (sources - strip.centre) / strip.height
        weights = (1 + np.abs(offsets) ** 2) ** -0.5
        # The last row holds the map close to a turn and a scale, since a line's height is only roughly known.
        rows = np.vstack([np.column_stack([weights, weights * offsets, weights * offsets.conj()]), (0, 0, 0.5)])
        centre, turn, skew = np.linalg.lstsq(rows, np.append(weights * targets, 0))[0]
        along, down = ((turn * way + skew * way.conjugate()) / strip.height for way in (strip.along, strip.down))
        return Strip(complex(centre), complex(along), float(abs(down)))

    return carry


def _by_affine(affine: Floats) -> Carry:
    def carry(strip: Strip) -> Strip:
        vectors = np.array([strip.centre, strip.along, strip.down])
        centre, along, down = (1, 1j) @ affine @ np.array([vectors.real, vectors.imag, (1, 0, 0)])
        return Strip(complex(centre), complex(along), float(abs(down)))

    return carry


def _in_place(carry: Carry, taught: Word, seen: Word, astray: float) -> bool:
    expected = carry(taught.strip)
    gap = expected.gap(seen.strip) / expected.height
    return gap.real < astray and gap.imag < astray - 1


def _is_among(word: Word, known: Collection[str], taken: Collection[str]) -> bool:
    """A number or a letter or two means something only in its place."""
    if word.is_number or len(word.text) < 3 or word.text in taken:
        return False
    return any(len(other) >= min(len(word.text), 4) and could_be(word.text, other) for other in known)


def _replaces(seen: Word, taught: Word, aligned: Alignment, label: Label) -> bool:
    pairs, tuning = aligned.pairs, label.tuning
    if not _in_place(aligned.carry, taught, seen, tuning.astray / 2):
        return False
    carry = _align([pair for pair in pairs if pair[0].line != taught.line], tuning) or aligned.carry
    expected = carry(taught.strip)
    if not 1 / tuning.other_size < seen.strip.height / expected.height < tuning.other_size:
        return False
    if seen.is_number != taught.is_number or (len(seen.text) < 3 <= len(taught.text) and not seen.is_number):
        return False
    doubtful = any(len(word.text) <= 3 and word.sureness < tuning.sure_short for word in (seen, taught))
    if doubtful and not (taught.is_number and taught in label.prominent(aligned.face)):
        return False
    if not seen.is_number:
        if not could_be(seen.text, taught.text):
            return True
        # What is left of a word stays where it was. "Omeprazole" ends sooner than "Esomeprazole" would.
        ends = [side for side, part in ((-1, slice(2)), (1, slice(-2, None))) if seen.text[part] == taught.text[part]]
        shifts = [expected.offset(seen.strip.centre + side * (seen.strip.along - expected.along) / 2) for side in ends]
        return label.plain and any(abs(shift.real) > tuning.moved * expected.height for shift in shifts)
    # Glare can hide a digit. Then the rest of the line stands where it did, and does not close up.
    rest = [
        pair for pair in pairs if pair[0].line == taught.line and pair[0].strip.offset(taught.strip.centre).real < 0
    ]
    moves = [abs(carry(one.strip).offset(other.strip.centre).real) / expected.height for one, other in rest]
    return not (seen.text in taught.text and moves and min(moves) < tuning.unmoved)

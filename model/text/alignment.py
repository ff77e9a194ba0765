"""Laying a teaching view over a picture, by the words that they share. That says where each other word should be."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from whatsit.model.picture import Floats
from whatsit.model.text.label import Face, Label
from whatsit.model.text.line import Strip
from whatsit.model.text.words import Word, is_slip, letters
from whatsit.model.tuning import Reading

Pair = tuple[Word, Word]
"""A taught word and a seen one."""
Carry = Callable[[Strip], Strip]
"""From a teaching view to the picture."""
_ONES = ({"1", "l"}, {"1", "i"}, {"l", "i"}, {"0", "o"})
"""Characters that many fonts draw alike."""


@dataclass(frozen=True)
class Alignment:
    """A teaching view, laid over the picture."""

    face: Face
    carry: Carry
    pairs: Sequence[Pair]
    """The words that agree, and are in their places."""

    @cached_property
    def missing(self) -> set[Word]:
        """The taught words that nothing agrees with."""
        return {*self.face.words} - {taught for taught, _ in self.pairs}


def alignments(label: Label, seen: Sequence[Word], affines: Mapping[int, Floats]) -> Iterator[Alignment]:
    for number, face in enumerate(label.faces):
        pairs = list(_alike(face.words, seen))
        if carry := align(pairs, label.tuning) or (_by_affine(affines[number]) if number in affines else None):
            yield Alignment(face, carry, [pair for pair in pairs if in_place(carry, *pair, label.tuning.astray)])


def align(pairs: Sequence[Pair], tuning: Reading) -> Carry | None:
    """By the most pairs that agree with each other, since a word may be printed twice."""
    whole = [pair for pair in pairs if abs(len(pair[0].text) - len(pair[1].text)) <= 1]
    anchors = [pair for pair in whole if len(pair[0].text) >= 4] or [pair for pair in whole if len(pair[0].text) >= 2]

    def group(anchor: Pair) -> tuple[tuple[int, float], list[Pair]]:
        """Each taught word gets only its nearest partner, or "Pale" would be stretched over "Pale Ale"."""
        carry = _fit([anchor])
        placed = (pair for pair in anchors if in_place(carry, *pair, 2 * tuning.astray))
        gaps = {pair: abs(carry(pair[0].strip).centre - pair[1].strip.centre) for pair in placed}
        nearest = {pair[0]: pair for pair in sorted(gaps, key=gaps.__getitem__, reverse=True)}
        return (letters([*nearest]), -sum(gaps[pair] for pair in nearest.values())), [*nearest.values()]

    _, best = max(map(group, anchors), key=lambda one: one[0], default=(None, None))
    return _fit(best) if best else None


def in_place(carry: Carry, taught: Word, seen: Word, astray: float) -> bool:
    expected = carry(taught.strip)
    gap = expected.gap(seen.strip) / expected.height
    return gap.real < astray and gap.imag < astray - 1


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

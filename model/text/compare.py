"""Whether the print on a thing agrees with an object's label.

Words that the two share say where each taught word should be. A word counts against the object only if it stands in the
place of a taught one, so a neighbour's print, a sticker or a word lost in glare does not.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from whatsit.model.picture import Floats
from whatsit.model.text.additions import additions
from whatsit.model.text.alignment import Alignment, Pair, align, alignments, in_place
from whatsit.model.text.label import Label
from whatsit.model.text.line import Code, Strip
from whatsit.model.text.words import Word, could_be, letters
from whatsit.model.tuning import Reading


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
    placed: Sequence[Strip]
    """Where all its lines should be. Both are empty if the label is not aligned, or is contradicted."""
    extent: Strip | None
    """Of the object, if its front is aligned."""


def compare(
    label: Label, seen: Sequence[Word], codes: Sequence[Code], rivals: Collection[str], affines: Mapping[int, Floats]
) -> Agreement:
    """`rivals` are the words of the user's other objects, which are never taken for a slip.

    `affines` maps teaching views into the picture, where their keypoints match. It serves if no word does.
    """
    tuning, taken = label.tuning, _taken(seen, {*rivals} - label.vocabulary) - label.vocabulary
    aligned = list(alignments(label, [word for word in seen if word.text not in taken], affines))
    agreed = {taught.text for one in aligned for taught, _ in one.pairs}
    explained = {word for one in aligned for _, word in one.pairs}
    sure = [word for word in seen if word.sureness >= tuning.sure]
    unexplained = [word for word in sure if word not in explained]
    replaced = any(_is_swapped(one) or _is_replaced(one, label, agreed, unexplained, taken) for one in aligned)

    extents = [one.carry(one.face.extent) for one in aligned]
    on_thing = [word for word in seen if 2 * sum(one.holds(word.strip.centre) for one in extents) >= len(extents)]
    long = [word for word in on_thing if word in sure and len(word.text) >= 4]
    unknown = [word for word in long if word not in explained and not _is_among(word, label.vocabulary, taken)]
    strange = letters(unknown) / max(letters(long), tuning.few_letters)
    added = [word for word in additions(seen, label, aligned, taken) if word in on_thing]
    renamed = any(len(word.text) >= 3 and word.line == one.line for word in added if word in sure for one in explained)

    front = next((one for one in aligned if one.face is label.front), None)
    in_front = {taught for taught, word in front.pairs if _is_distinct(word, tuning)} if front else set()
    unread = [word for word in label.key if word not in in_front and (word.is_number or word.text not in agreed)]
    share = 1 - letters(unread) / letters(label.key) if label.key else 0
    same_code, other_code = _compare_codes(label.codes, codes)
    contradicted = (
        other_code or replaced or (label.plain and label.legible and (renamed or (not agreed and strange > 0.5)))
    )
    confirmed = not contradicted and (same_code or (label.legible and share == 1 and not added))
    placed = {}
    if front and not contradicted:
        placed = {word.line: front.carry(label.front.lines[word.line].strip) for word in label.key}
    wanted = [strip for number, strip in placed.items() if any(word.line == number for word in unread)]
    extent = front.carry(label.front.extent) if front else None
    return Agreement(1 if same_code else share, strange, confirmed, contradicted, wanted, [*placed.values()], extent)


def _taken(seen: Sequence[Word], rivals: Collection[str]) -> set[str]:
    """The words that spell a rival's, alone or with their neighbour."""
    runs = [*zip(seen), *(pair for pair in pairwise(seen) if pair[0].line == pair[1].line)]
    return {word.text for run in runs if "".join(word.text for word in run) in rivals for word in run}


def _is_distinct(word: Word, tuning: Reading) -> bool:
    """A blurred word that is read as the taught one is that word, but a blurred 500 is easily read as 50."""
    return not word.is_number or (word.sureness >= tuning.sure_digit and word.strip.height >= tuning.least_digit)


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


def _is_replaced(
    aligned: Alignment, label: Label, agreed: Collection[str], unexplained: Sequence[Word], taken: Collection[str]
) -> bool:
    """Whether another word stands in the place of a taught one. One from another of its sides may be misplaced."""
    prominent, missing = label.prominent(aligned.face), aligned.missing
    for taught in label.read_well(aligned.face):
        if (
            taught.sureness >= label.tuning.sure
            and taught in missing
            and (taught.is_number or taught.text not in agreed)
        ):
            own = label.large_print if taught in prominent else label.vocabulary
            others = (word for word in unexplained if not _is_among(word, own - {taught.text}, taken))
            if any(_replaces(word, taught, aligned, label) for word in others):
                return True
    return False


def _replaces(seen: Word, taught: Word, aligned: Alignment, label: Label) -> bool:
    pairs, tuning = aligned.pairs, label.tuning
    if not in_place(aligned.carry, taught, seen, tuning.astray / 2):
        return False
    carry = align([pair for pair in pairs if pair[0].line != taught.line], tuning) or aligned.carry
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
    # A plain pack that isn't ruled out must still be read. One with artwork is often a can, whose curve shifts words.
    return not (seen.text in taught.text and moves and min(moves) < (tuning.unmoved if label.plain else tuning.moved))


def _is_among(word: Word, known: Collection[str], taken: Collection[str]) -> bool:
    """A number or a letter or two means something only in its place."""
    if word.is_number or len(word.text) < 3 or word.text in taken:
        return False
    return any(len(other) >= min(len(word.text), 4) and could_be(word.text, other) for other in known)


def _compare_codes(taught: Sequence[Code], seen: Sequence[Code]) -> tuple[bool, bool]:
    """A maker puts one QR code on all its products, so only a product's number confirms it."""
    own = {(code.kind, code.value) for code in taught}
    same = {code.kind for code in seen if (code.kind, code.value) in own}
    other = ({code.kind for code in seen} & {kind for kind, _ in own}) - same
    return "product" in same, "product" not in same and bool(other)

"""Print that a thing has and a label lacks, such as the "Plus" or "Forte" that makes it another product."""

from collections.abc import Collection, Sequence

from whatsit.model.text.alignment import Alignment, in_place
from whatsit.model.text.label import Label
from whatsit.model.text.words import Word, amounts, could_be, differ_by_a_letter, is_slip, qualifiers


def additions(seen: Sequence[Word], label: Label, aligned: Sequence[Alignment], taken: Collection[str]) -> list[Word]:
    """The words that would be prominent on the label and are set like it, but are not its own.

    A dose that the label lacks is among them, since teaching may have missed the object's own. So is print by the name
    that could not be made out. `taken` are the words of the user's other objects.
    """
    explained, tuning = {word for one in aligned for _, word in one.pairs}, label.tuning
    name = max(explained, key=lambda word: word.size, default=None)
    if name is None:
        return []
    lines = {word.line for word in explained}
    doses = {number for number, _ in amounts(seen) if number.text not in label.vocabulary}
    by_name = {word for word in qualifiers(seen, name) if len(word.text) > 1}

    def is_added(word: Word) -> bool:
        least = tuning.prominent_number if word in doses or word in by_name else tuning.prominent
        if word in explained or word.size < least * name.size or not word.strip.runs_with(name.strip):
            return False
        there = [t for one in aligned for t in one.missing if in_place(one.carry, t, word, tuning.astray)]
        if word.sureness < tuning.sure:
            return word in by_name and not there
        if len(word.text) == 1 and word not in doses and word.line not in lines:
            return False
        return word.text in taken or not _is_its_own(word, there, word.line not in lines, label)

    return [word for word in seen if is_added(word)]


def _is_its_own(word: Word, there: Sequence[Word], alone: bool, label: Label) -> bool:
    """Whether it is a poor reading of a taught word that should be `there`, or one from another side of the thing.

    That its letters occur in a taught word is not enough, or "Omeprazole Pro" would pass for "Omeprazole". A word that
    is `alone` shares its line with none that agrees, so the thing's edge may have cut it off.
    """
    if word.is_number or len(word.text) < 3:
        return False
    misread = any(could_be(word.text, one.text) or differ_by_a_letter(word.text, one.text) for one in there)
    cut_off = alone and any(text.startswith(word.text) or text.endswith(word.text) for text in label.large_print)
    return misread or cut_off or any(is_slip(word.text, text) for text in label.vocabulary)

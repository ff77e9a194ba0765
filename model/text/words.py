"""From lines of print to words that can be compared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import LCSseq, Levenshtein

from whatsit.model.text.line import Line, Strip

_DOSE_MEASURE = r"[mµμu]g|mcg|i\.?[ue]|u\.?i|mmol|meq|(?:mi[ck]ro|mill?i)gram[a-z]*"
_MEASURE = _DOSE_MEASURE + r"|k?g|[mcd]?l|oz|lb|units?|(?:gram|(?:mill?i)?lit[er]{2})[a-z]*"
_UNIT = rf"\s?(?:%|(?:{_MEASURE})(?![a-z]))"
PASSING = re.compile(
    rf"""
    [$£€¥₹]\s?\d[\d.,]* | \d[\d.,]*\s?(?:[$£€¥₹¢]|:-|(?:p|kr|zł|chf|eur|usd|gbp)\b)       # A price.
    | (?<![\d.,])(?!0[.,]\d[0-8]|\d+[.,][27]5)\d+[.,]\d\d(?![\d/]|{_UNIT})                # But 0.50 and 3.75 are doses.
    | (?<![\d.,/])(?:\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|[01]?\d[-/. ]20[1-4]\d|20\d\d[-/.][01]\d(?:[-/.]\d\d)?
        |[01]\d[-/][23]\d|[0-3]\d[\s.:][01]\d[\s.:]?(?:20)?[1-4]\d)(?!\d|{_UNIT})         # A date.
    | (?<![\d.,:])(?:[01]\d|2[0-3]):[0-5]\d(?![\d:]|{_UNIT})                              # A time of day.
    | \b(?:\d\d?\s?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\.?\s?(?:20)?[23]\d\b
    | \b(?:exp(?:iry|ires)?|lote?|lotto|batch|bn|sn|bbe?|best\s?before|use\s?by|mfg|mfd|mhd|cad|scad
        |ch\.?-?b|charge|verw(?:endbar)?\.?\s?bis)(?![a-z])\D{{0,12}}(?:\d.*|$)           # A batch or an expiry.
    | (?<![\d.,])\b[a-z]{{0,3}}\d{{5,}}(?<![05]00)(?!\d|{_UNIT})[a-z]?\b                  # But 25000 is a strength.
    | ^\W*(?:sale|only|now|offer|reduced|price|promo|oferta|angebot|aktion|soldes)\W*(?=[$£€¥₹\d]|$)
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""What differs between two packs of one product."""
_TOKEN = re.compile(
    r"""
    (?<![^\W\d_])[OolI]?\d(?:[\dOolI]*\d|[Oo]+(?![a-z]))?(?:[.,]\d+)* | \d+(?:[.,]\d+)* | (?<![\w.])\.\d+
    | [^\W\d_]+
    | (?<=\w)\+
    """,
    re.VERBOSE,
)
_IDEOGRAPHS = "\N{CJK RADICAL REPEAT}"
"""The first of them."""
_AS_DIGITS = str.maketrans("OolI,", "0011.")


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case, without accents. A number is a word, and its unit is another."""
    strip: Strip
    size: float
    """Of its line's letters."""
    sureness: float
    """The chance of its least sure character."""
    line: int

    @property
    def is_number(self) -> bool:
        return self.text[0].isdigit()

    @property
    def is_unit(self) -> bool:
        return re.fullmatch(_MEASURE, self.text) is not None

    @property
    def is_dose_unit(self) -> bool:
        return re.fullmatch(_DOSE_MEASURE, self.text) is not None


def words_of(lines: Sequence[Line]) -> list[Word]:
    """In the order of reading, without prices, dates and batch numbers."""
    words = []
    for number, line in enumerate(lines):
        half = line.pitch / abs(line.strip.along) / 2
        lasting = PASSING.sub(lambda match: " " * len(match[0]), line.text)
        for start, end in _spans(lasting):
            strip = line.strip.part(line.places[start] - half, line.places[end - 1] + half)
            if text := _folded(lasting[start:end]):
                words.append(Word(text, strip, line.size, min(line.chances[start:end]), number))
    return words


def letters(words: Sequence[Word]) -> int:
    return sum(len(word.text) for word in words)


def amounts(words: Sequence[Word]) -> list[tuple[Word, Word]]:
    """Each number that a unit follows, with that unit."""
    return [(one, unit) for one, unit in pairwise(words) if one.is_number and unit.is_unit and one.line == unit.line]


def outside_sentences(words: Sequence[Word]) -> list[Word]:
    """Those whose lines have two words at most, apart from numbers."""
    spelt = Counter(word.line for word in words if not word.is_number)
    return [word for word in words if spelt[word.line] <= 2]


def qualifiers(words: Sequence[Word], name: Word) -> list[Word]:
    """The words of the short lines that are set next to a name. A brand's name can dwarf its "Forte"."""
    headline, short = [word.strip for word in words if word.line == name.line], outside_sentences(words)
    gaps = ((word.line, strip.gap(word.strip)) for word in short for strip in headline)
    near = {line for line, gap in gaps if max(gap.real, gap.imag) < name.strip.height / 2}
    return [word for word in short if word.line in near]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """The recogniser often drops a space, so a capital after a small letter starts a word, as another script does."""
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        humps = [at for at in range(start + 1, end) if _starts_a_word(*text[at - 1 : at + 1])]
        yield from pairwise([start, *(humps if token[0].isalpha() else ()), end])


def _starts_a_word(before: str, letter: str) -> bool:
    return (before.islower() and letter.isupper()) or (before < _IDEOGRAPHS) != (letter < _IDEOGRAPHS)


def _folded(token: str) -> str:
    if not token.isalpha():
        token = ("0" * token.startswith(".") + token).translate(_AS_DIGITS)
    return "".join(one for one in unicodedata.normalize("NFKD", token.casefold()) if one.isalnum() or one in ".+")


def is_slip(one: str, other: str) -> bool:
    """Whether two words differ by at most one letter in four or more."""
    return one == other or (max(len(one), len(other)) >= 4 and differ_by_a_letter(one, other))


def differ_by_a_letter(one: str, other: str) -> bool:
    """A digit, a Roman numeral or an ideograph is not a letter."""
    return Levenshtein.distance(one, other, score_cutoff=1) == 1 and _is_spelt(one + other)


def could_be(one: str, other: str) -> bool:
    """Whether one word may be a poor reading of the other, or what glare or a curve leaves of it."""
    shorter, longer = sorted((len(one), len(other)))
    if not _is_spelt(one + other):
        return LCSseq.similarity(one, other) == shorter
    return LCSseq.similarity(one, other) >= shorter - shorter // 6 or Levenshtein.distance(one, other) <= longer // 4


def _is_spelt(text: str) -> bool:
    return text.isalpha() and max(text) < _IDEOGRAPHS and bool(text.strip("ivx"))

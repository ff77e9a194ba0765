"""From lines of print to words that can be compared."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import LCSseq, Levenshtein

from whatsit.model.text.line import Line, Strip

_UNIT = r"\s?(?:%|(?:[mµμuk]?g|mcg|[mcd]?l|i\.?[ue]|u\.?i|oz|lb|mmol)(?![a-z]))"
PASSING = re.compile(
    rf"""
    [$£€¥₹]\s?\d[\d.,]* | \d[\d.,]*\s?(?:[$£€¥₹¢]|:-|(?:p|kr|zł|chf|eur|usd|gbp)\b)       # A price.
    | (?<![\d.,])\d+[.,]\d\d(?![\d/]|{_UNIT})
    | (?<![\d.,/])(?:\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|[01]?\d[-/. ]20\d\d|20\d\d[-/.][01]\d(?:[-/.]\d\d)?
        |[01]\d[-/][23]\d|[0-3]\d\s[01]\d\s?(?:20)?[1-4]\d)(?!\d|{_UNIT})                # A date.
    | \b(?:\d\d?\s?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\.?\s?(?:20)?[23]\d\b
    | \b(?:exp(?:iry|ires)?|lote?|lotto|batch|bn|sn|bbe?|best\s?before|use\s?by|mfg|mfd|mhd|cad|scad
        |ch\.?-?b|charge|verw(?:endbar)?\.?\s?bis)(?![a-z])\D{{0,12}}(?:\d.*|$)                # A batch or an expiry.
    | (?<![\d.,])\b[a-z]{{0,3}}\d{{5,}}(?!\d|{_UNIT})[a-z]?\b
    | ^\W*(?:sale|only|now|offer|reduced|price|promo|oferta|angebot|aktion|soldes)\W*(?=[$£€¥₹\d]|$)
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""What differs between two packs of one product."""
_TOKEN = re.compile(r"(?<![^\W\d_])[OolI]?\d(?:[\dOolI]*\d|[Oo]+(?![a-z]))?(?:[.,]\d+)*|\d+(?:[.,]\d+)*|[^\W\d_]+")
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


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """The recogniser often drops a space, so a capital after a small letter starts a word too."""
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        humps = [at for at in range(start + 1, end) if text[at - 1].islower() and text[at].isupper()]
        yield from pairwise([start, *(humps if token[0].isalpha() else ()), end])


def _folded(token: str) -> str:
    if not token.isalpha():
        token = token.translate(_AS_DIGITS)
    return "".join(one for one in unicodedata.normalize("NFKD", token.casefold()) if one.isalnum() or one == ".")


def is_slip(one: str, other: str) -> bool:
    """Whether two words differ by at most one letter in four or more. A digit or an ideograph is never a slip."""
    if one == other:
        return True
    return (
        Levenshtein.distance(one, other, score_cutoff=1) == 1
        and max(len(one), len(other)) >= 4
        and _is_spelt(one + other)
    )


def could_be(one: str, other: str) -> bool:
    """Whether one word may be a poor reading of the other, or what glare or a curve leaves of it."""
    shorter, longer = sorted((len(one), len(other)))
    if not _is_spelt(one + other):
        return LCSseq.similarity(one, other) == shorter
    return LCSseq.similarity(one, other) >= shorter - shorter // 6 or Levenshtein.distance(one, other) <= longer // 4


def _is_spelt(text: str) -> bool:
    return text.isalpha() and max(text) < "\N{CJK RADICAL REPEAT}"

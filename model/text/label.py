"""The print on a taught object."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from whatsit.model.text.line import Code, Line, Strip
from whatsit.model.text.words import Word, amounts, is_slip, outside_sentences, qualifiers, words_of
from whatsit.model.tuning import Reading


@dataclass(frozen=True)
class Face:
    """The print in one teaching view, in that view's pixels."""

    lines: Sequence[Line]
    extent: Strip
    """Of the object."""
    plain: bool
    """Whether it shows little but print."""

    @cached_property
    def words(self) -> list[Word]:
        return words_of(self.lines)

    @property
    def printed_share(self) -> float:
        return sum(line.strip.area for line in self.lines) / self.extent.area


_STORED = TypeAdapter(tuple[list[Face], list[Code]])


@dataclass(frozen=True)
class Label:
    faces: Sequence[Face]
    """One for each teaching view."""
    codes: Sequence[Code]
    tuning: Reading

    def to_array(self) -> NDArray[np.uint8]:
        return np.frombuffer(_STORED.dump_json((list(self.faces), list(self.codes))), np.uint8)

    @classmethod
    def from_array(cls, array: NDArray[np.uint8], tuning: Reading) -> Self:
        return cls(*_STORED.validate_json(array.tobytes()), tuning)

    def read_well(self, face: Face) -> list[Word]:
        return [word for word in face.words if is_read(face.lines[word.line], self.tuning)]

    def prominent(self, face: Face) -> list[Word]:
        """The words in its large print, and those in its smaller print that may tell a make's products apart."""
        words = self.read_well(face)
        name = max([word for word in words if len(word.text) >= 3] or words, key=lambda word: word.size, default=None)
        if name is None:
            return []
        telling = {*_telling_numbers(words, face.lines), *qualifiers(words, name)}
        least = self.tuning.prominent, self.tuning.prominent_number
        return [word for word in words if word.size >= name.size * least[word in telling]]

    @cached_property
    def _fronts(self) -> list[Face]:
        """The views that show the object's boldest word."""
        boldness: dict[str, float] = defaultdict(float)
        for face in self.faces:
            for word in self.read_well(face):
                boldness[word.text] += (len(word.text) - 1) * (word.size / face.extent.area**0.5) ** 3
        if not boldness:
            return [max(self.faces, key=lambda face: face.printed_share)]
        headline = max(boldness, key=boldness.__getitem__)
        return [face for face in self.faces if _has(face, headline)]

    @cached_property
    def front(self) -> Face:
        """Of those views, the one in which most was read."""

        def fullness(face: Face) -> tuple[int, float]:
            letters = sum(len(text) for text in {word.text for word in self._key_of(face)})
            return letters, sum(line.legibility for line in face.lines) / max(len(face.lines), 1)

        return max(self._fronts, key=fullness)

    @cached_property
    def key(self) -> list[Word]:
        """What must be read to be sure of it."""
        return self._key_of(self.front)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(word.text for face in self.faces for word in face.words)

    @cached_property
    def large_print(self) -> frozenset[str]:
        return frozenset(word.text for face in self.faces for word in self.prominent(face))

    @cached_property
    def text(self) -> tuple[str, ...]:
        """The lines that hold the key, most prominent first."""
        lines = [self.front.lines[number] for number in sorted({word.line for word in self.key})]
        return spoken(lines, self.tuning)

    @cached_property
    def legible(self) -> bool:
        """Not if much of the front's large print, or a number in it, could not be read."""
        lines = [line for line in self.front.lines if line.is_long]
        largest = max((line.size for line in lines), default=0)
        lines = [line for line in lines if line.size >= self.tuning.prominent * largest]
        unread = [line for line in lines if line.legibility < self.tuning.legible]
        if any(character.isdigit() for line in unread for character in line.text):
            return False
        return sum(line.strip.area for line in unread) <= self.tuning.illegible * sum(line.strip.area for line in lines)

    @cached_property
    def plain(self) -> bool:
        """Whether it is mostly print on a plain design. A medicine that shows its strength counts, however it looks."""
        votes = sum(face.plain or bool(_strength(self.prominent(face))) for face in self._fronts)
        return votes >= self.tuning.plain_views * len(self._fronts)

    @property
    def printed_share(self) -> float:
        """Of its front, or of its views on average if that is more. Much of the print can be missed in one view."""
        return max(self.front.printed_share, sum(face.printed_share for face in self.faces) / len(self.faces))

    def text_apart_from(self, other: Label) -> tuple[str, ...]:
        """The lines of `text` that have a word that the other label lacks."""
        known = {word.text for word in other.key} | {
            text for text in other.vocabulary if len(text) > 2 and text.isalpha()
        }
        own = sorted({word.line for word in self.key if word.text not in known})
        return spoken([self.front.lines[number] for number in own], self.tuning)

    def _key_of(self, face: Face) -> list[Word]:
        """Amid artwork, a word that few of many views show is a misreading, or a neighbour's."""
        words = self.prominent(face)
        if self.plain:
            required = {*words, *_strength(self.read_well(face))}
            return [word for word in face.words if word in required]
        votes = [sum(_has(other, word.text) for other in self.faces) for word in words]
        if max(votes, default=0) < 3:
            return words
        often = max(2, self.tuning.agreeing_views * max(votes))  # A dose is small, and is read in fewer views.
        return [word for word, count in zip(words, votes, strict=True) if count >= (2 if word.is_number else often)]


def spoken(lines: Sequence[Line], tuning: Reading) -> tuple[str, ...]:
    """The lines that were read well, most prominent first."""
    good = sorted((line for line in lines if is_read(line, tuning)), key=lambda line: -line.size)
    return tuple(dict.fromkeys(line.text.strip() for line in good))


def is_read(line: Line, tuning: Reading) -> bool:
    """Any round thing is read as an O, but seldom surely."""
    return line.legibility >= (tuning.legible if len(line.text.strip()) > 2 else tuning.sure_alone)


def _telling_numbers(words: Sequence[Word], lines: Sequence[Line]) -> Iterator[Word]:
    """With their units. A number without one tells little in a sentence, such as "Store below 25 C"."""
    short = outside_sentences(words)
    yield from (word for word in words if word.is_number and (word in short or "%" in lines[word.line].text))
    for number, unit in amounts(words):
        yield from (number, unit)


def _strength(words: Sequence[Word]) -> list[Word]:
    """The amounts in the largest line that has one in a medicine's units, such as milligrams."""
    doses = [word for number, unit in amounts(words) if unit.is_dose_unit for word in (number, unit)]
    return [word for word in doses if word.size == max(one.size for one in doses)]


def _has(face: Face, text: str) -> bool:
    return any(is_slip(text, word.text) for word in face.words)

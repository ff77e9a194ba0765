"""What was read, and where. A place or a direction is a complex number of pixels: x + y i."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from unicodedata import east_asian_width

import cv2
import numpy as np
from numpy.typing import NDArray

from whatsit.model.box import Box

SAME_HEIGHT = 1.3
"""The ratio within which two strips hold print of one size."""


@dataclass(frozen=True)
class Strip:
    """The rectangle around one line of print."""

    centre: complex
    along: complex
    """From its start to its end."""
    height: float

    @classmethod
    def around(cls, points: NDArray[np.complexfloating], strips: Sequence[Strip]) -> Strip:
        """The least rectangle that holds the points and the strips."""
        points = np.concatenate([points, *(strip.corners for strip in strips)])
        centre, (length, height), angle = cv2.minAreaRect(np.column_stack([points.real, points.imag]).astype("f"))
        return cls(complex(*centre), cmath.rect(max(length, 1), np.radians(angle)), max(height, 1))

    @property
    def down(self) -> complex:
        return self.along / abs(self.along) * self.height * 1j

    @property
    def area(self) -> float:
        return abs(self.along) * self.height

    @property
    def is_long(self) -> bool:
        """Whether its shape says that it is a line, and which way it runs."""
        return abs(self.along) > 1.6 * self.height

    @property
    def corners(self) -> NDArray[np.complex128]:
        """Clockwise from the top left."""
        return np.asarray(self.centre + (np.array([-1, 1, 1, -1]) * self.along + np.repeat([-1, 1], 2) * self.down) / 2)

    def box_in(self, shape: tuple[int, ...]) -> Box:
        """Of a picture of this shape."""
        across, down = self.corners.real / shape[1], self.corners.imag / shape[0]
        return Box.between(across.min(), down.min(), across.max(), down.max())

    def turned(self, quarters: int) -> Strip:
        if quarters % 2:
            return Strip(self.centre, self.down * 1j ** (quarters - 1), abs(self.along))
        return Strip(self.centre, self.along * 1j**quarters, self.height)

    def holding(self, strips: Sequence[Strip], margin: float) -> Strip:
        """The least square that runs the same way and holds these, with a margin."""
        offsets = np.array([self.offset(corner) for strip in strips for corner in strip.corners])
        low, high = (complex(pick(offsets.real), pick(offsets.imag)) for pick in (np.min, np.max))
        side, way = max((high - low).real, (high - low).imag) + 2 * margin, self.along / abs(self.along)
        return Strip(self.centre + (low + high) / 2 * way, side * way, side)

    def scaled(self, factor: float) -> Strip:
        return Strip(self.centre * factor, self.along * factor, self.height * factor)

    def part(self, start: float, end: float) -> Strip:
        """Between two shares of its length."""
        return Strip(self.centre + self.along * (start + end - 1) / 2, self.along * (end - start), self.height)

    def shortened(self, towards: complex, length: float) -> Strip:
        """At the end that is nearer to a place."""
        share = length / abs(self.along)
        return self.part(0, 1 - share) if self.offset(towards).real > 0 else self.part(share, 1)

    def offset(self, place: complex) -> complex:
        """From its centre, in pixels along it and down it."""
        return (place - self.centre) * abs(self.along) / self.along

    def runs_with(self, other: Strip) -> bool:
        """Whether they are parallel, whichever way up."""
        return abs((other.along / self.along).imag) < 0.2 * abs(other.along / self.along)

    def holds(self, place: complex) -> bool:
        offset = self.offset(place)
        return 2 * abs(offset.real) <= abs(self.along) and 2 * abs(offset.imag) <= self.height

    def meets(self, other: Strip) -> bool:
        """Whether they overlap, in one line of print."""
        gap = self.gap(other)
        return gap.real < 0 and gap.imag < -self.height / 2

    def spans(self, other: Strip, slack: float) -> bool:
        """Whether neither end of the other lies further than `slack` beyond this one's."""
        return abs(self.offset(other.centre).real) + abs(other.along) / 2 <= abs(self.along) / 2 + slack

    def gap(self, other: Strip) -> complex:
        """Between the two, along this one and down it. A part is negative where they overlap in that direction."""
        offset = self.offset(other.centre)
        length, height = abs(self.along) + abs(other.along), self.height + other.height
        return complex(abs(offset.real) - length / 2, abs(offset.imag) - height / 2)


def without_overlaps(strips: Sequence[Strip]) -> list[Strip]:
    """Where two strips in one line overlap, letters would be read twice, or cut in half.

    Two of about one height are joined. Otherwise each gives way in proportion to its height, as their margins are.
    """
    done: list[Strip] = []
    for strip in sorted(strips, key=lambda one: -abs(one.along)):
        for number, longer in enumerate(done):
            if not (longer.is_long and longer.meets(strip) and (longer.runs_with(strip) or not strip.is_long)):
                continue
            if abs(np.sin(np.angle(strip.along / longer.along))) > 0.7:  # A lone digit is taller than it is wide.
                strip = strip.turned(1)
            overlap, offset = -longer.gap(strip).real, longer.offset(strip.centre)
            low, high = sorted((longer.height, strip.height))
            if overlap > abs(strip.along) * 0.8:
                continue
            if high < SAME_HEIGHT * low and abs(offset.imag) < low / 4:
                end = 0.5 + (offset.real + np.sign(offset.real) * abs(strip.along) / 2) / abs(longer.along)
                done[number] = longer.part(min(end, 0), max(end, 1))
                break
            share = overlap / (low + high)
            done[number] = longer.shortened(strip.centre, share * longer.height)
            strip = strip.shortened(longer.centre, share * strip.height)
        else:
            done.append(strip)
    return done


@dataclass(frozen=True)
class Line:
    text: str
    strip: Strip
    chances: Sequence[float]
    """That each character is right."""
    places: Sequence[float]
    """Of each character's middle, as a share of the strip's length."""

    @property
    def is_long(self) -> bool:
        return self.strip.is_long

    @property
    def pitch(self) -> float:
        """From one character to the next."""
        if len(self.places) < 2:
            return self.strip.height / 2
        return (self.places[-1] - self.places[0]) * abs(self.strip.along) / (len(self.places) - 1)

    @property
    def size(self) -> float:
        """Of its letters, from their widths. The strip's height says less, since its margin is loose."""
        widths = [_width(character) for character in self.text]
        steps = sum(widths) - (widths[0] + widths[-1]) / 2 if len(widths) > 1 else 0
        by_width = self.pitch * (len(widths) - 1) / steps if steps else self.pitch
        return float(min(by_width, 0.6 * self.strip.height) ** 0.7 * (self.strip.height / 2) ** 0.3)

    @property
    def legibility(self) -> float:
        """About the share of it that was read. Letters of an unknown script are read unsurely, or skipped."""
        room = 0.8 * (abs(self.strip.along) / self.strip.height - 1)
        return sum(self.chances) / max(len(self.chances), room, 1)

    def scaled(self, factor: float) -> Line:
        return replace(self, strip=self.strip.scaled(factor))


def _width(character: str) -> float:
    """Against an "n", in a usual font."""
    if east_asian_width(character) == "W":
        return 1.7
    if character in "fijlrtI .,:;'-()/":
        return 0.55
    return 1.5 if character in "mwMW%" else 1.15 if character.isupper() else 1


@dataclass(frozen=True)
class Code:
    kind: str
    """`product` for a trade item number, whatever barcode holds it. Otherwise the barcode's symbology."""
    value: str
    centre: complex

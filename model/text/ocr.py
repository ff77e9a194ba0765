"""Finding lines of print at any angle, and reading them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from whatsit.model.box import WHOLE, Box
from whatsit.model.picture import Picture, resize
from whatsit.model.runtime.ocr import DETECTOR_SIDE, STRIP, OcrNetworks
from whatsit.model.text.line import Line, Strip, without_overlaps

OUTLINES = DBPostProcess(thresh=0.2, box_thresh=0.4, max_candidates=300, unclip_ratio=1.6, use_dilation=True)
"""RapidOCR's own settings, but for lower thresholds: a line that is missed costs more than one that holds nothing."""
FINENESS = 8
"""It rounds corners to whole numbers, so it is asked for eighths of a pixel."""
SQUEEZE, LONGEST = 1.4, 1600
"""A line is squeezed by up to this much to fit the recogniser's usual width, and is never given more pixels."""
PLAIN_SIGHT = 0.95
"""The legibility from which a line is not tried the other way up."""
CLOSER_MARGIN = 2
"""Of a closer search, in heights of a line."""
RINGS = re.compile(r"(?:\s?[0Oo○●]){3,}\s?")
SAME_PAPER = 45
"""Levels."""


@dataclass(frozen=True)
class Ocr:
    networks: OcrNetworks

    def detect(self, picture: Picture, region: Box = WHOLE, side: int = DETECTOR_SIDE) -> list[Strip]:
        """Tallest first. Which end a line starts at is not known yet."""
        rows, columns = region.slices(picture.shape)
        part = picture[rows, columns]
        height, width = part.shape[:2]
        area = Strip(complex(columns.start + width / 2, rows.start + height / 2), complex(width), height)
        return self._detect(resize(part, side, side), area)

    def detect_missed(self, picture: Picture, around: Sequence[Strip], found: Sequence[Strip]) -> list[Strip]:
        """Further lines, in a closer search `around` some. Small print is missed far less once it is level."""
        longest = max(around, key=lambda strip: abs(strip.along))
        area = longest.holding(around, CLOSER_MARGIN * longest.height)
        strips = self._detect(_cut(picture, area, DETECTOR_SIDE, DETECTOR_SIDE), area)
        return [one for one in strips if one.height < 2 * longest.height and not any(map(one.meets, found))]

    def _detect(self, square: Picture, area: Strip) -> list[Strip]:
        """The square shows the area. Stretched print is found as well."""
        steps, strips = FINENESS * len(square), []
        for outline in OUTLINES(self.networks.detector(square[None]), (steps, steps))[0]:
            corners = area.corners[0] + outline @ np.array([area.along, area.down]) / steps
            along, down = sorted(corners @ [(-1, -1), (1, -1), (1, 1), (-1, 1)] / 2, key=abs, reverse=True)
            strips.append(Strip(complex(corners.mean()), complex(along), float(abs((down / along).imag * along))))
        return sorted(without_overlaps(strips), key=lambda strip: -strip.height)

    def detect_on(self, picture: Picture, region: Box, tallest: float, holds: Callable[[complex], bool]) -> list[Strip]:
        """The lines on one thing. It `holds` their centres, or they run on from a line whose centre it holds."""
        strips = [strip for strip in self.detect(picture, region) if strip.height < tallest]
        return block(picture, strips, [strip for strip in strips if holds(strip.centre)])

    def read(self, picture: Picture, strips: Sequence[Strip]) -> list[Line]:
        """In the same order, without those that are only rows of rings, as drawn pills are.

        The longest are read first, both ways up, and the rest in the direction that they turn out to have. A lone "6"
        would otherwise be as good a "9".
        """
        lines: dict[Strip, Line] = {}
        for strip in sorted(strips, key=lambda strip: -abs(strip.along)):
            turns = (0, 2) if strip.is_long else range(4)
            ways = sorted((strip.turned(turn) for turn in turns), key=lambda way: -_support(way, list(lines.values())))
            best = self.recognise(picture, ways[0])
            for way in ways[1:] if _support(ways[0], list(lines.values())) < 1 else ():
                if best.legibility < PLAIN_SIGHT or len(best.text) < 4:
                    best = max(best, self.recognise(picture, way), key=_worth)
            lines[strip] = best
        return [lines[strip] for strip in strips if not RINGS.fullmatch(lines[strip].text)]

    def read_again(self, picture: Picture, strip: Strip, lines: Sequence[Line]) -> list[Line]:
        """The lines, with one that is read in `strip` in place of those that lie there, if it is read better.

        Only the recogniser's own sureness chooses, so what was expected there can't sway it.
        """
        new, old = self.recognise(picture, strip), [line for line in lines if strip.meets(line.strip)]
        if old and _worth(new) <= sum(map(_worth, old)):
            return list(lines)
        return [*(line for line in lines if line not in old), new]

    def recognise(self, picture: Picture, strip: Strip) -> Line:
        height, usual, _ = STRIP
        natural = max(8, round(height * abs(strip.along) / strip.height))
        width = min(natural, usual if natural < SQUEEZE * usual else LONGEST)
        pixels = _cut(picture, strip, width, height)
        padded = np.pad(pixels, ((0, 0), (0, max(usual - width, -width % 8)), (0, 0)), constant_values=127)
        chances = self.networks.recogniser(padded[None])[0]
        best = chances.argmax(1)
        runs = np.flatnonzero(np.diff(best, prepend=-1))  # CTC's greedy decoding: a run of steps is one character.
        peaks, kept = np.maximum.reduceat(chances[np.arange(len(best)), best], runs), best[runs] > 0
        middles = (runs + np.append(runs[1:], len(best))) / 2 * padded.shape[1] / len(best) / width
        text = "".join(self.networks.characters[number] for number in best[runs][kept])
        return Line(text, strip, *(values[kept].astype(float).round(3).tolist() for values in (peaks, middles)))


def block(picture: Picture, strips: Sequence[Strip], seeds: Sequence[Strip]) -> list[Strip]:
    """The seeds, and the strips that are set close beside them on the same paper. They keep their order."""
    chosen = list(seeds)
    for one in chosen:
        chosen += [other for other in strips if other not in chosen and _continues(picture, one, other)]
    return [strip for strip in strips if strip in chosen]


def _continues(picture: Picture, one: Strip, other: Strip) -> bool:
    gap = one.gap(other)
    near = min(gap.real, gap.imag) < 0 and max(gap.real, gap.imag) < 0.6 * min(one.height, other.height)
    if not (near and one.is_long and (one.runs_with(other) or not other.is_long)):
        return False
    offset = other.offset(one.centre)
    side = (np.sign(offset.imag) * other.down if gap.imag > gap.real else np.sign(offset.real) * other.along) / 2
    along = other.along if gap.imag > gap.real else other.down
    between = Strip(other.centre + side * (1 + 0.2 * other.height / abs(side)), along, other.height / 8)
    papers = [np.median(_cut(picture, strip, 16, 6), (0, 1)) for strip in (one, between, other)]
    return bool(np.ptp(papers, axis=0).max() < SAME_PAPER)


def _worth(line: Line) -> float:
    """Upside down, most letters are still read as some letter, but unsurely."""
    return sum(chance**4 for chance in line.chances) * line.legibility


def _support(way: Strip, lines: Sequence[Line]) -> float:
    """How many well-read words' worth of lines run this way, less those that run the other way."""
    cosines = np.cos([np.angle(line.strip.along / way.along) for line in lines])
    return float((np.sign(cosines) * (np.abs(cosines) > 0.85)) @ [_worth(line) / 3 for line in lines])


def _cut(picture: Picture, strip: Strip, width: int, height: int) -> Picture:
    """Warping doesn't average, so a large line is cut out large and then shrunk."""
    factor = int(np.clip(strip.height / height, 1, 4))
    across, down = strip.along / (factor * width), strip.down / (factor * height)
    origin = strip.corners[0] + (across + down - 1 - 1j) / 2
    columns = np.array([across, down, origin])
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (factor * width, factor * height)
    warped = cv2.warpAffine(picture, np.array([columns.real, columns.imag]), size, None, flags, cv2.BORDER_REPLICATE)
    return resize(np.asarray(warped, np.uint8), width, height)

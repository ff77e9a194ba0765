"""Reading all the print in a photo, to be spoken."""

import numpy as np

from whatsit.model import advice, tuning
from whatsit.model.answer import Reading
from whatsit.model.box import WHOLE
from whatsit.model.exposure import exposed
from whatsit.model.picture import Picture
from whatsit.model.query_image import QueryImage
from whatsit.model.text.barcodes import read_codes
from whatsit.model.text.label import is_read
from whatsit.model.text.line import Line
from whatsit.model.text.ocr import Ocr

SIDE = 896
"""Of what the detector sees. It finds lines down to about a seventieth of the photo's height."""
MOST_LINES = 60


def read_all(picture: Picture, ocr: Ocr, settings: tuning.Reading, exposure: tuning.Exposure) -> Reading:
    faults, picture = QueryImage(picture).advice, exposed(picture, exposure)
    strips = ocr.detect(picture, WHOLE, SIDE)
    lines = [line for line in ocr.read(picture, strips[:MOST_LINES]) if line.is_long or is_read(line, settings)]
    good = [line for line in lines if is_read(line, settings)]
    partly = (advice.PARTLY_READ,) if len(good) < len(lines) or len(strips) > MOST_LINES else ()
    text = tuple(line.text.strip() for line in _in_order(good))
    return Reading(text, tuple(code.value for code in read_codes(picture, WHOLE)), faults or partly)


def _in_order(lines: list[Line]) -> list[Line]:
    """Row by row, whichever way up the print is."""
    turn = np.exp(-1j * np.angle(sum(line.strip.along for line in lines)))
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: (line.strip.centre * turn).imag):
        if rows and abs(rows[-1][0].strip.offset(line.strip.centre).imag) < line.strip.height / 3:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: (line.strip.centre * turn).real)]

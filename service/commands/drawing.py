"""Boxes and names drawn on a picture."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from whatsit.model.errors import WhatsitError
from whatsit.model.picture import Picture
from whatsit.service.commands.sightings import Sighting

MARK = (255, 201, 60)
POSSIBLE_MARK = (215, 215, 215)
_FIRST_FONT = "DejaVu Sans"  # Comes with Matplotlib: Latin, Greek, Cyrillic, Arabic, Hebrew and more.
_LAST_FONT = "Last Resort High-Efficiency"  # Also Matplotlib's. For any letter, it draws a sign of its script.


def annotate(picture: Picture, sightings: Sequence[Sighting]) -> Picture:
    """Outlines and names each sighting. Those with no box are listed in the top left corner."""
    image = Image.fromarray(picture)
    draw = ImageDraw.Draw(image)
    size = max(14, round(max(image.size) / 45))
    line = max(2, size // 6)
    corner = 0
    for one in sightings:
        doubt, colour = ("possibly ", POSSIBLE_MARK) if one.hint else ("", MARK)
        tag = label(f"{doubt}\u2068{one.name}\u2069 {one.confidence:.0%}", size, colour)  # Isolates right-to-left.
        if box := one.box:
            left, top = round(box.x * image.width), round(box.y * image.height)
            right, bottom = left + round(box.width * image.width), top + round(box.height * image.height)
            draw.rectangle((left - 1, top - 1, right + 1, bottom + 1), outline="black", width=line + 2)
            draw.rectangle((left, top, right, bottom), outline=colour, width=line)
            image.paste(tag, (max(0, min(left, image.width - tag.width)), max(0, top - tag.height)))
        else:
            image.paste(tag, (0, corner))
            corner += tag.height
    return np.asarray(image)


@lru_cache(maxsize=512)
def label(text: str, size: int, colour: tuple[int, int, int] = MARK) -> Image.Image:
    """Black text, `size` pixels high, on a coloured tag.

    Matplotlib does what OpenCV and Pillow don't: it shapes any script, and takes each letter from a font that has it.
    """
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontProperties

    font = FontProperties(family=families_for(text), size=size)
    canvas: Any = RendererAgg  # It has no annotations.
    width = canvas(1, 1, 72).get_text_width_height_descent(text, font, False)[0]
    renderer = canvas(round(width + 0.8 * size), round(1.6 * size), 72)
    renderer.draw_text(renderer.new_gc(), 0.4 * size, 1.15 * size, text, font, 0)
    letters = Image.fromarray(np.asarray(renderer.buffer_rgba()))
    tag = Image.new("RGB", letters.size, colour)
    tag.paste(letters, mask=letters)
    return tag


def families_for(text: str) -> list[str]:
    """Installed fonts that between them have the text's letters."""
    families = dict.fromkeys([_FIRST_FONT, *map(_family_with, filter(str.isprintable, text))])
    return sorted(families, key=lambda family: family == _LAST_FONT)


@cache
def _family_with(letter: str) -> str:
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

    regular = {font.name for font in fontManager.ttflist if (font.weight, font.style) == (400, "normal")}
    # TeX's fonts keep other signs at the letters' places, and those with a dot are private to macOS.
    others = [name for name in regular if not name.startswith((_LAST_FONT, "cm", "."))]
    for family in [_FIRST_FONT, *sorted(others, key=lambda name: ("Sans" not in name, name))]:
        if get_font(findfont(FontProperties(family=[family]))).get_char_index(ord(letter)):
            return family
    return _LAST_FONT


def save_picture(picture: Picture, path: Path) -> None:
    try:
        Image.fromarray(picture).save(path, quality=90)
    except (ValueError, KeyError) as error:
        raise WhatsitError("unknown_format", f"Can't write a picture as {path}. End it in .jpg or .png.") from error
    except OSError as error:
        raise WhatsitError("unwritable_file", f"Can't write {path}: {error.strerror or error}.") from error

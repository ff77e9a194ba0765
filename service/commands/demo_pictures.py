"""The demo's pictures: made-up belongings on made-up surfaces, drawn from a seed."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from whatsit.model.box import Box
from whatsit.model.picture import Picture

SIDE = 480
"""Things are drawn in a square this large, and then shrunk, which smooths their edges."""


def mug() -> Image.Image:
    image, draw = _canvas()
    draw.ellipse((290, 140, 470, 350), outline="#c62828", width=38)
    draw.rounded_rectangle((40, 90, 350, 430), 60, "#d32f2f", corners=(False, False, True, True))
    for row in range(5):
        for x in range(62 + row % 2 * 30, 305, 60):
            draw.ellipse((x, 150 + row * 52, x + 32, 182 + row * 52), "#fff6ea")
    draw.ellipse((40, 45, 350, 135), "#fff6ea")
    draw.ellipse((58, 62, 332, 124), "#4a2a17")
    return image


def book() -> Image.Image:
    image, draw = _canvas()
    draw.rectangle((95, 30, 405, 465), "#efe6cf")
    draw.rounded_rectangle((75, 15, 395, 452), 8, "#14306b")
    for x, y in np.random.default_rng(0).integers((115, 130), (380, 300), (45, 2)).tolist():
        draw.regular_polygon((x, y, 4), 4, 45, "#ffffff")
    draw.ellipse((255, 150, 345, 240), "#ffd54f")
    draw.polygon([(105, 400), (175, 250), (240, 340), (295, 285), (394, 400)], "#7fa8d9")
    draw.polygon([(153, 297), (175, 250), (207, 295), (180, 285)], "#ffffff")
    draw.rectangle((75, 15, 105, 452), "#b8862b")
    draw.text((250, 75), "ATLAS", "#ffd54f", ImageFont.load_default(80), "mm", stroke_width=2)
    draw.text((250, 425), "of the night sky", "#ffffff", ImageFont.load_default(30), "mm")
    return image


def keys() -> Image.Image:
    image, draw = _canvas()
    for angle, metal, dark in ((48, "#d9a93c", "#7d5a12"), (5, "#c5cbd1", "#596068")):
        key, pen = _canvas()
        teeth = [(262 + 20 * (step % 2), 290 + 20 * step) for step in range(8)]
        pen.polygon([(218, 220), (268, 220), *teeth, (240, 462), (218, 440)], metal, dark, 4)
        pen.line((236, 260, 236, 435), dark, 5)
        pen.ellipse((182, 130, 298, 250), metal, dark, 5)
        pen.ellipse((225, 145, 255, 175), (0, 0, 0, 0), dark, 3)
        image.alpha_composite(key.rotate(angle, Image.Resampling.BICUBIC, center=(240, 150)))
    tag, pen = _canvas()
    pen.rounded_rectangle((180, 140, 300, 400), 45, "#1faa59", "#0b5c2d", 5)
    pen.rounded_rectangle((200, 215, 280, 365), 10, "#fffbe9")
    pen.text((240, 290), "42", "#222222", ImageFont.load_default(62), "mm", stroke_width=1)
    image.alpha_composite(tag.rotate(-48, Image.Resampling.BICUBIC, center=(240, 140)))
    draw.ellipse((165, 20, 315, 170), outline="#6f777f", width=12)
    return image


def ball() -> Image.Image:
    image, draw = _canvas()
    for slice_, colour in enumerate(["#ff8f00", "#fafafa", "#8e24aa", "#fafafa"] * 2):
        draw.pieslice((40, 40, 440, 440), 45 * slice_, 45 * slice_ + 45, colour)
    draw.ellipse((205, 205, 275, 275), "#ff8f00")
    return image


def pencil() -> Image.Image:
    image, draw = _canvas()
    draw.rectangle((50, 222, 400, 258), "#f2b705")
    draw.line((50, 240, 400, 240), "#c58f00", 4)
    draw.rounded_rectangle((10, 222, 60, 258), 8, "#e58b94")
    draw.polygon([(400, 222), (470, 240), (400, 258)], "#e8c9a0")
    draw.polygon([(448, 234), (470, 240), (448, 246)], "#222222")
    return image


def note() -> Image.Image:
    image, draw = _canvas()
    draw.rectangle((70, 30, 410, 450), "#f7f4ea")
    for y in range(90, 430, 36):
        draw.line((90, y, 390, y), "#a9bdd6", 2)
        draw.line([(x, y - 8 - x * y % 13) for x in range(100, 250 + y * 7 % 130, 7)], "#444b66", 2)
    return image


def phone() -> Image.Image:
    image, draw = _canvas()
    draw.rounded_rectangle((135, 20, 345, 460), 34, "#17191c", "#70757c", 6)
    draw.polygon([(150, 60), (330, 60), (150, 330)], "#2b3037")
    return image


BELONGINGS: dict[str, Callable[[], Image.Image]] = {"my mug": mug, "my atlas": book, "my keys": keys}
SURFACES = {
    "oak": ((176, 128, 80), (3, 90)),
    "slate": ((92, 100, 108), (14, 14)),
    "linen": ((214, 205, 186), (160, 160)),
    "felt": ((120, 142, 128), (70, 70)),
    "pine": ((212, 178, 132), (4, 120)),
}
"""A colour, and how many streaks of grain run across and down."""


@dataclass(frozen=True)
class Spot:
    """Where a thing lies: its centre in fractions of the picture, its size in fractions of the height, its turn."""

    thing: Callable[[], Image.Image]
    x: float
    y: float
    size: float
    degrees: float


def scene(surface: str, spots: list[Spot], random: Generator) -> tuple[Picture, list[Box]]:
    """A picture of things on a surface, and the true box of each."""
    width, height = 800, 600
    colour, grain = SURFACES[surface]
    light = 1 + 0.06 * _noise(random, grain, width, height) + 0.04 * _noise(random, (3, 3), width, height)
    image = Image.fromarray((light * colour).clip(0, 255).astype(np.uint8))
    boxes = []
    for spot in spots:
        thing = _lit(spot.thing(), random).rotate(spot.degrees, Image.Resampling.BICUBIC, expand=True)
        side = round(thing.width * spot.size * height / SIDE)
        layer = Image.new("RGBA", image.size)
        corner = round(spot.x * width - side / 2), round(spot.y * height - side / 2)
        layer.paste(thing.resize((side, side), Image.Resampling.LANCZOS), corner)
        shadow = layer.getchannel("A").filter(ImageFilter.GaussianBlur(side / 45)).point(lambda alpha: alpha // 2)
        image.paste((20, 15, 10), (side // 50, side // 35), shadow)
        image.paste(layer, mask=layer)
        left, top, right, bottom = layer.getbbox() or (0, 0, 0, 0)
        boxes.append(Box(left / width, top / height, (right - left) / width, (bottom - top) / height))
    speckled = np.asarray(image) + random.normal(0, 2.5, (height, width, 3))
    return speckled.clip(0, 255).astype(np.uint8), boxes


def teaching_pictures(thing: Callable[[], Image.Image], random: Generator) -> list[Picture]:
    poses = {
        "oak": Spot(thing, 0.5, 0.5, 0.68, 0),
        "slate": Spot(thing, 0.45, 0.55, 0.55, 24),
        "linen": Spot(thing, 0.55, 0.47, 0.62, -18),
        "felt": Spot(thing, 0.52, 0.54, 0.48, 8),
    }
    return [scene(surface, [spot], random)[0] for surface, spot in poses.items()]


def desk(things: list[Callable[[], Image.Image]], random: Generator) -> tuple[Picture, list[Box]]:
    """Up to two things among others, on a surface that no teaching picture shows. The boxes are those of `things`."""
    others = [
        Spot(note, 0.47, 0.3, 0.5, -12),
        Spot(pencil, 0.5, 0.86, 0.45, 14),
        Spot(phone, 0.13, 0.25, 0.36, 20),
        Spot(ball, 0.85, 0.76, 0.3, 10),
    ]
    places = [(0.21, 0.72, 0.38, -14.0), (0.8, 0.27, 0.36, 12.0)]
    spots = [Spot(thing, *place) for thing, place in zip(things, places, strict=False)]
    picture, boxes = scene("pine", others + spots, random)
    return picture, boxes[len(others) :]


def _canvas() -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (SIDE, SIDE))
    return image, ImageDraw.Draw(image)


def _noise(random: Generator, cells: tuple[int, int], width: int, height: int) -> NDArray[np.float64]:
    """Smooth, of about unit spread. Shape (height, width, 1)."""
    coarse = random.normal(size=cells[::-1])
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.float64)[..., None]


def _lit(thing: Image.Image, random: Generator) -> Image.Image:
    """Shades a flat drawing as if it bulged toward a lamp at the top left, and gives it some wear."""
    pixels = np.asarray(thing, np.float64).copy()
    bulge = np.asarray(cv2.GaussianBlur(pixels[..., 3] / 255, (0, 0), 16), np.float64)
    slope = (np.gradient(bulge, axis=0) + np.gradient(bulge, axis=1))[..., None]
    wear = 0.025 * _noise(random, (90, 90), SIDE, SIDE)
    pixels[..., :3] *= random.uniform(0.9, 1.05) + 9 * slope + wear
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

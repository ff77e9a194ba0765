"""Drawn packs and tins, and photos of them."""

from pathlib import Path
from typing import Any

import cv2
import matplotlib
import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFont

from whatsit.model.box import Box
from whatsit.model.example import Example
from whatsit.model.media.recording import Recording
from whatsit.model.picture import Picture, resize
from whatsit.training.head.scenes import SQUARE, lay

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
SANS, SERIF = FONTS / "DejaVuSans-Bold.ttf", FONTS / "DejaVuSerif.ttf"


def pack(
    name: str,
    detail: str,
    *,
    maker: str = "Hollin",
    font: Path = SANS,
    ink: tuple[int, ...] = (30, 60, 140),
    centred: bool = False,
    stamp: str = "",
    price: str = "",
    code: str = "",
) -> Picture:
    """RGBA. Packs of one maker and ink differ only in what is passed."""
    image = Image.new("RGBA", (900, 620), (240, 238, 230, 255))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 900, 110), ink)
    draw.ellipse((-120, 500, 330, 800), ink[::-1])
    x, anchor = (450, "ma") if centred else (50, "la")
    white, black = (255, 255, 255), (0, 0, 0)
    lines = [(maker, 20, 56, white), (name, 140, 96, ink), (detail, 275, 60, black), (stamp, 400, 36, black)]
    for text, y, size, colour in lines:
        while draw.textlength(text, ImageFont.truetype(font, size)) > 800:
            size -= 2
        draw.text((x, y), text, colour, ImageFont.truetype(font, size), anchor)
    if price:
        draw.rectangle((340, 470, 600, 590), "yellow")
        draw.text((470, 530), price, "red", ImageFont.truetype(SANS, 64), "mm")
    if code:
        bars = np.array(zxingcpp.create_barcode(code, zxingcpp.BarcodeFormat.EAN13).to_image(scale=4))
        image.paste(Image.fromarray(bars[:130]), (420, 470))
    return np.array(image)


def tin(face: Picture, turn: float = 0.0) -> Picture:
    """The face wrapped round 150 degrees of a cylinder, which is turned by this many radians."""
    height, width = face.shape[:2]
    radius = width / np.radians(150)
    angle = np.arcsin(np.linspace(-0.999, 0.999, int(2 * radius)))
    across, down = np.meshgrid((angle + turn) * radius + width / 2, np.arange(height + 40.0))
    down = down - 40 * np.cos(angle)
    wrapped = cv2.remap(face, across.clip(0, width - 1).astype("f"), down.astype("f"), cv2.INTER_LINEAR)
    wrapped[..., :3] = wrapped[..., :3] * (0.6 + 0.4 * np.cos(angle))[:, None]
    return np.asarray(wrapped, np.uint8)


def photo(
    face: Picture,
    *,
    span: float = 0.5,
    turn: float = 0.0,
    seed: int = 0,
    ground: Picture | None = None,
    glare: tuple[float, float] | None = None,
    size: tuple[int, int] = (960, 720),
) -> tuple[Picture, Box]:
    """The picture, and the face's box in it. `span` is of the picture's width, and `glare` a place on the face."""
    draw = np.random.default_rng(seed)
    if glare:
        spot = np.hypot(*(np.indices(face.shape[:2])[::-1] - np.multiply(glare, face.shape[1::-1])[:, None, None]))
        face = face.copy()
        face[..., :3] = (face[..., :3] + 260 * np.exp(-((spot / 45) ** 2))[..., None]).clip(0, 255)
    scene = np.full((*size[::-1], 3), draw.integers(70, 130), np.uint8) if ground is None else resize(ground, *size)
    corners = (SQUARE - 0.5 + draw.normal(0, 0.025, (4, 2))) * face.shape[1::-1] / face.shape[1] * span * size[0]
    turned = corners @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    placed = turned + np.divide(size, 2) + draw.normal(0, 0.02 * size[0], 2)
    lay(scene, face, placed)
    noisy = cv2.GaussianBlur(scene, (0, 0), 0.6) * draw.uniform(0.8, 1.05, 3).mean() + draw.normal(0, 2, scene.shape)
    return noisy.clip(0, 255).astype(np.uint8), Box.between(*placed.min(0) / size, *placed.max(0) / size)


def examples(*faces: Picture, **options: Any) -> list[Example]:
    """Two photos of each face."""
    shots = [photo(face, span=0.62, turn=0.2 * n - 0.1, seed=50 + n, **options)[0] for face in faces for n in (0, 1)]
    return [Example(Recording.from_frames([query])) for query in shots]

"""Made-up objects, in families of look-alikes: printed cards, textured shapes and cut-outs."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from PIL import Image

from whatsit.model.compositing import paste
from whatsit.model.picture import Floats, Picture, resize

SIDE = 224
CUT_OUTS_A_FOLDER = 200


@dataclass(frozen=True)
class Materials:
    photos: Sequence[Picture]
    cut_outs: Sequence[Picture] = ()
    """(height, width, 4), with alpha last."""

    def texture(self, draw: Generator, width: int, height: int) -> Picture:
        photo = self.photos[int(draw.integers(len(self.photos)))]
        side = max(1, int(draw.uniform(0.2, 1) * min(photo.shape[:2])))
        y, x = (draw.integers(length - side + 1) for length in photo.shape[:2])
        patch = resize(photo[y : y + side, x : x + side], width, height).copy()
        return recolour(patch, draw) if draw.random() < 0.7 else patch

    def cut_out(self, draw: Generator) -> Picture:
        if self.cut_outs:
            return self.cut_outs[int(draw.integers(len(self.cut_outs)))].copy()
        outline = np.zeros((SIDE, SIDE), np.uint8)
        for _ in range(3):
            ellipse = tuple(draw.uniform(0.35, 0.65, 2) * SIDE), tuple(draw.uniform(0.3, 0.9, 2) * SIDE)
            cv2.ellipse(outline, (*ellipse, draw.uniform(0, 180)), 255, -1)
        return np.dstack([self.texture(draw, SIDE, SIDE), outline])

    def thing(self, family: int, variant: int = 0) -> Picture:
        """A cut-out. The variants of a family share their shape or layout, and differ in colour or in some print."""
        shared, own = default_rng([family]), default_rng([family, variant, 1])
        kind = shared.random()
        if kind < 0.4:
            thing = self.cut_out(shared)
            colours = recolour(thing[..., :3], own) if variant else thing[..., :3]
            grain = self.texture(own, *thing.shape[1::-1]).mean(-1, keepdims=True)
            thing[..., :3] = (colours * (0.9 + (grain - grain.mean()) / 255 * shared.uniform(0, 1.2))).clip(0, 255)
            return thing
        width, height = [int(SIDE * shared.uniform(0.4, 1)), SIDE][:: shared.choice([1, 1, -1])]
        if kind < 0.78:
            face = self._print(shared, own, width, height)
        else:
            face = self.texture(own if own.random() < 0.5 else default_rng([family, 2]), width, height)
            face = recolour(face, own) if variant else face
        outline = resize(self.cut_out(shared), width, height)[..., 3] if kind > 0.65 else np.full((height, width), 255)
        return np.dstack([face, outline.astype(np.uint8)])

    def _print(self, shared: Generator, own: Generator, width: int, height: int) -> Picture:
        plain = shared.random() < 0.75
        face = np.full((height, width, 3), colour(shared), np.uint8) if plain else self.texture(shared, width, height)
        for seed in shared.integers(1 << 30, size=shared.integers(4, 10)):
            draw = default_rng(seed)
            x, y = int(draw.uniform(-0.05, 0.6) * width), int(draw.uniform(0, 0.9) * height)
            size, kind = (int(draw.uniform(0.25, 0.9) * width), int(draw.uniform(0.15, 0.5) * height)), draw.random()
            draw = own if own.random() < 0.4 else draw
            if kind < 0.2:
                cv2.rectangle(face, (x, y, *size), colour(draw).tolist(), -1)
            elif kind < 0.3:
                paste(face, cast(Picture, cv2.cvtColor(self.texture(draw, *size), cv2.COLOR_RGB2RGBA)), x, y)
            elif kind < 0.5:
                paste(face, resize(self.cut_out(draw), *size), x, y)
            else:
                write(face, draw, x // 2, y + 15, draw.uniform(0.3, 1.3), colour(draw))
        return face


def writing(draw: Generator) -> Picture:
    """A cut-out of a pale card with nothing on it but lines of words."""
    width, height = draw.integers(130, SIDE, 2)
    face = np.full((height, width, 3), draw.uniform(200, 255, 3) if draw.random() < 0.5 else 240, np.uint8)
    y, ink = 20, (0.4 * colour(draw)).tolist()
    while y < height - 8:
        words = ["".join(draw.choice(list("eeettaaooiinnsshrdlucmfwypvbgk"), draw.integers(3, 9))) for _ in range(3)]
        scale, font, weight = draw.uniform(0.3, 0.8), int(draw.integers(8)), 1 + int(draw.random() < 0.3)
        x = int(draw.uniform(4, 30))
        lines = (" ".join(words[:count]).title() for count in (3, 2, 1))
        fitting = (line for line in lines if x + cv2.getTextSize(line, font, scale, weight)[0][0] < width - 4)
        cv2.putText(face, next(fitting, ""), (x, y), font, scale, ink, weight)
        y += int(30 * scale + draw.uniform(2, 14))
    return cast(Picture, cv2.cvtColor(face, cv2.COLOR_RGB2RGBA))


def write(face: Picture, draw: Generator, x: int, y: int, scale: float, ink: Floats) -> None:
    font = int(draw.integers(8))
    for line in range(1 if scale > 0.6 else 3):
        word = "".join(draw.choice(list(string.ascii_letters), draw.integers(4, 10)))
        cv2.putText(face, word, (x, y + int(line * scale * 30)), font, scale, ink.tolist(), int(1 + 2 * scale))


def colour(draw: Generator) -> Floats:
    """Real things are often near black, grey or white."""
    greyness = draw.choice([0, 0, 0.3, 0.7, 0.95])
    return cast(Floats, draw.uniform(0, 255, 3) * (1 - greyness) + draw.choice([20, 128, 240, 240]) * greyness)


def recolour(picture: Picture, draw: Generator) -> Picture:
    saturation = draw.uniform(0, 1.2)
    mixing = (np.eye(3)[draw.permutation(3)] * saturation + (1 - saturation) / 3) * draw.uniform(0.5, 1.1)
    shift = colour(draw) * 0.8 + 20 - mixing @ picture[::4, ::4].mean((0, 1))
    return cast(Picture, cv2.transform(np.ascontiguousarray(picture), np.column_stack([mixing, shift])))


def read_cut_outs(folder: Path) -> list[Picture]:
    """PNGs of one thing each on a transparent ground. Each subfolder gives at most 200, so that none dominates."""
    cut_outs = []
    for group in [folder.glob("*.png"), *(part.rglob("*.png") for part in sorted(folder.iterdir()) if part.is_dir())]:
        paths = sorted(path for path in group if not path.is_symlink())
        for index in default_rng(0).permutation(len(paths))[:CUT_OUTS_A_FOLDER]:
            if paths[index].stat().st_size > 500_000:
                continue
            with Image.open(paths[index]) as file:
                if not 100 <= min(file.size) <= max(file.size) <= 1500:
                    continue
                image = file.convert("RGBA")
            image = image.crop(image.getchannel("A").getbbox())
            image.thumbnail((SIDE, SIDE))
            pixels = np.array(image)
            solid = pixels[..., 3] > 128
            if solid.mean() > 0.3 and min(image.size) > 50 and pixels[solid][:, :3].std(0).mean() > 15:
                cut_outs.append(pixels)
    return cut_outs

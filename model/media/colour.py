"""Colour as an ordinary screen shows it: HDR, wide gamuts and ICC profiles to sRGB.

Primaries and transfer curves go by their numbers in ITU-T H.273, which videos, HEIC and AVIF all use.
"""

import io
from functools import cache, lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from whatsit.model.picture import Floats, Picture

PQ, HLG = 16, 18
BT2020, DISPLAY_P3 = 9, 12
TO_SRGB = {  # Linear light.
    BT2020: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    DISPLAY_P3: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),
}
LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
WHITE_NITS = 203  # The reference white of ITU-R BT.2408.
KNEE = 0.5  # Light above this share of white is compressed, so that highlights keep their detail.
GAMMA = 2.4  # ITU-R BT.1886.
LEVELS = 65535
PROFILE_BYTES = 4_000_000  # Print profiles reach 3 MB.
PAPER = 255  # What shows through transparency.


def is_plain(primaries: int, transfer: int) -> bool:
    return primaries not in TO_SRGB and transfer not in (PQ, HLG)


def to_srgb(signal: NDArray[np.uint16], primaries: int, transfer: int) -> Picture:
    """`signal` is (height, width, 3) RGB over the whole 16-bit range."""
    light = cast(Floats, cv2.LUT(signal, _to_light(transfer)))
    if transfer == HLG:  # ITU-R BT.2100's system gamma of 1.2, for a display of 1,000 nits.
        light = _scaled(light, cv2.transform(light, LUMINANCE) ** 0.2 * (1000 / WHITE_NITS))
    if primaries in TO_SRGB:
        light = cast(Floats, cv2.transform(light, TO_SRGB[primaries]))
    if transfer in (PQ, HLG):  # One gain for all three channels keeps the hue.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], KNEE))
        excess = (peak - KNEE) / (1 - KNEE)
        light = _scaled(light, (KNEE + (1 - KNEE) * excess / (1 + excess)) / peak)
    levels = cv2.multiply(light, (LEVELS,) * 4, dtype=cv2.CV_16U)  # It saturates.
    return cast(Picture, cv2.LUT(levels, _to_signal()))


def _scaled(light: Floats, gain: NDArray[np.floating]) -> Floats:
    light *= cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB)
    return light


@cache
def _to_light(transfer: int) -> Floats:
    signal = np.linspace(0, 1, LEVELS + 1)
    if transfer == PQ:
        root = signal ** (32 / 2523)
        ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
        light = ratio ** (8192 / 1305) * 10_000 / WHITE_NITS
    elif transfer == HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        light = signal**GAMMA
    return cast(Floats, light.astype(np.float32))


@cache
def _to_signal() -> Picture:
    return cast(Picture, np.rint(np.linspace(0, 1, LEVELS + 1) ** (1 / GAMMA) * 255).astype(np.uint8))


def flatten(image: Image.Image) -> Image.Image:
    """Lay an RGBA image on white paper, as a viewer does."""
    paper = Image.new("RGB", image.size, (PAPER,) * 3)
    paper.paste(image, mask=image)
    return paper


def apply_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An L, RGB or CMYK image as sRGB."""
    usable = isinstance(profile, bytes) and len(profile) <= PROFILE_BYTES
    transform = _transform(profile, image.mode) if usable else None
    if transform:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a broken profile, which viewers ignore too, and for sRGB, which browsers put in every frame."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        swatches = (np.indices((5, 5, 5)).reshape(3, 25, 5).transpose(1, 2, 0) * 56 + 16).astype(np.uint8)
        if np.abs(np.asarray(transform.apply(Image.fromarray(swatches)), int) - swatches).max() <= 3:
            return None
    return transform

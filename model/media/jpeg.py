"""The JPEGs that a recording keeps: pixels and nothing else."""

import io
from statistics import mean
from typing import cast

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from model.media.photo import PARSE_ERRORS
from model.picture import Picture, shrink

QUALITIES = (88, 80, 70, 60, 45, 30, 15, 5)
REDUCED = (cv2.IMREAD_COLOR, cv2.IMREAD_REDUCED_COLOR_2, cv2.IMREAD_REDUCED_COLOR_4)


def encode(picture: Picture, quality: int = QUALITIES[0]) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, int(quality < QUALITIES[0]))
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def encode_within(pictures: list[Picture], budget: int) -> list[bytes]:
    """At the best quality that fits them all in `budget` bytes. What fits at none is halved in size."""
    sample = pictures[:: min(8, len(pictures))]
    for quality in QUALITIES:
        if len(pictures) > 1 and mean(len(encode(one, quality)) for one in sample) * len(pictures) > budget * 1.1:
            continue
        encoded = [encode(picture, quality) for picture in pictures]
        if sum(map(len, encoded)) <= budget:
            return encoded
    return encode_within([shrink(picture, max(picture.shape) // 2) for picture in pictures], budget)


def decode(data: bytes, longest_side: int | None = None) -> Picture:
    """For a recording's own frames, which are known to be small and sound. A reduced picture is quicker to decode."""
    if longest_side is None:
        return cast(Picture, cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))
    halvings = int(np.log2(_side(data) / longest_side).clip(0, 2))
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), REDUCED[halvings])
    return cast(Picture, cv2.cvtColor(shrink(cast(Picture, picture), longest_side), cv2.COLOR_BGR2RGB))


def within(data: bytes, longest_side: int) -> bytes:
    """A recording's frame, or a smaller copy of it."""
    return data if _side(data) <= longest_side else encode(decode(data, longest_side))


def _side(data: bytes) -> int:
    return max(JpegImagePlugin.JpegImageFile(io.BytesIO(data)).size)


def is_sound(data: bytes, longest_side: int) -> bool:
    """Whether `encode` could have written it: small, whole, in colour, and with no metadata."""
    try:
        image = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
        bare = all(marker == "APP0" for marker, _ in image.applist) and "progressive" not in image.info
        if not bare or image.mode != "RGB" or max(image.size) > longest_side:
            return False
    except (*PARSE_ERRORS, Image.DecompressionBombError):
        return False
    return data.endswith(b"\xff\xd9") and decode(data) is not None

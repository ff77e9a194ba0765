"""The JPEGs that a recording keeps: pixels and nothing else."""

import io
from statistics import mean
from typing import cast

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from whatsit.model.media.loading import END_OF_IMAGE, START_OF_SCAN
from whatsit.model.media.photo import PARSE_ERRORS
from whatsit.model.picture import Picture, shrink

QUALITIES = (88, 80, 70, 60, 45, 30, 15, 5)
HEADER_BYTES, PROFILE_BYTES = 1 << 18, 1 << 13
MOST_SCANS = 4
"""Thumbnails and gain maps in the same file have one each."""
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


def is_ordinary(data: bytes, most_pixels: int) -> bool:
    """Whether it is a plain JPEG of one scan, whose cost follows from its size. Only its header is read."""
    image = _header(data)
    if image is None or "progressive" in image.info or image.mode not in ("RGB", "L"):
        return False
    small_profile = len(image.info.get("icc_profile") or b"") <= PROFILE_BYTES
    return small_profile and image.width * image.height <= most_pixels and data.count(START_OF_SCAN) <= MOST_SCANS


def is_bare(data: bytes, longest_side: int) -> bool:
    """Whether `encode` could have written it: small, in colour, and with no metadata."""
    image = _header(data)
    if image is None or image.mode != "RGB" or max(image.size) > longest_side or "progressive" in image.info:
        return False
    bare = all(marker == "APP0" for marker, _ in image.applist)
    return bare and data.count(START_OF_SCAN) == 1 and data.endswith(END_OF_IMAGE)


def _header(data: bytes) -> JpegImagePlugin.JpegImageFile | None:
    try:
        return JpegImagePlugin.JpegImageFile(io.BytesIO(data[:HEADER_BYTES]))
    except (*PARSE_ERRORS, Image.DecompressionBombError):
        return None

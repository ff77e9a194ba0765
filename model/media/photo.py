"""Still pictures, recognised by their content and decoded no larger than they are needed."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from whatsit.model.errors import TooLarge
from whatsit.model.media import colour, limits
from whatsit.model.media.loading import check_heif, check_tiff, colour_tags, load_jpeg
from whatsit.model.media.refusals import damaged, unsupported
from whatsit.model.picture import Picture

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")  # Pillow's JPEG reader also opens MPO.
JPEGS = ("JPEG", "MPO")
TURNS = {  # By EXIF orientation.
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
PARSE_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, TypeError, struct.error)

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = limits.JPEG_PIXELS  # Pillow's own limit is below what phones take.


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        message = f"The picture is over the limit of {limits.JPEG_PIXELS // 10**6} megapixels. Send a smaller one."
        raise TooLarge("too_many_pixels", message) from error
    except PARSE_ERRORS as error:
        raise damaged() from error


def _open(file: IO[bytes]) -> Image.Image | None:
    """Read the header alone. None if the file is in no picture format that we accept."""
    with _explained():
        try:
            return Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            return None


def is_photo(file: IO[bytes]) -> bool:
    """An animated GIF is a video. Other formats' further frames are second views, gain maps or pages."""
    image = _open(file)
    with _explained():
        return image is not None and not (image.format == "GIF" and getattr(image, "is_animated", False))


def decode_photo(
    file: IO[bytes], longest_side: int, max_pixels: int = limits.JPEG_PIXELS
) -> tuple[Picture, tuple[int, int]]:
    """The picture at one to two times `longest_side`, and the original's width and height as displayed."""
    image = _open(file)
    if image is None:
        raise unsupported()
    width, height = image.size
    is_jpeg = image.format in JPEGS
    limits.check_pixels(width, height, min(max_pixels, limits.JPEG_PIXELS if is_jpeg else limits.PHOTO_PIXELS))
    with _explained():
        if image.format == "TIFF":
            check_tiff(image, max_pixels)
        tags = colour_tags(image, file)
        if is_jpeg:
            factor = max(1, max(width, height) // longest_side)
            image = load_jpeg(image, file, (max(1, width // factor), max(1, height // factor)))
        else:
            if image.format == "HEIF":
                check_heif(file)
            image.load()
            width, height = image.size  # The TIFF reader turns a picture as it loads.
        turn = _turn(image)
        small = _reduce(_eight_bit(image), longest_side)
        if small.mode == "RGBA":
            small = colour.flatten(small)
        small = colour.apply_profile(small, image.info.get("icc_profile"))
        picture = np.array(small if turn is None else small.transpose(turn))
    if not colour.is_plain(*tags):
        picture = colour.to_srgb(picture.astype(np.uint16) * 257, *tags)
    sideways = turn in (TURNS[5], TURNS[6], TURNS[7], TURNS[8])
    return picture, (height, width) if sideways else (width, height)


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except PARSE_ERRORS:  # Editors leave broken EXIF in good pictures.
        return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """As L, RGB, RGBA or CMYK. Pillow's own conversion would clip deep grey to white."""
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.mode == "F":
        return image.point(lambda level: level * 255).convert("L")
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _reduce(image: Image.Image, longest_side: int) -> Image.Image:
    factor = max(image.size) // longest_side
    return image.reduce(factor) if factor > 1 else image

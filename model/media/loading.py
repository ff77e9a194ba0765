"""Loading a picture's pixels, where a format's decoder needs more care than it takes by itself."""

import io
import re
import struct
from typing import IO

from PIL import Image

from model.errors import TooLarge
from model.media.refusals import damaged

MOST_SCANS = 500  # Encoders write about ten. Each costs a pass over the whole picture, however few bytes it has.
START_OF_SCAN, END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
AVIF_HEADER_BYTES = 8192


def load_jpeg(image: Image.Image, file: IO[bytes], size: tuple[int, int]) -> Image.Image:
    """At the smallest of a half, a quarter or an eighth that is at least `size`."""
    if "progressive" in image.info and _content(file).count(START_OF_SCAN) > MOST_SCANS:
        raise TooLarge("decoding_too_large", f"The JPEG has over {MOST_SCANS} scans. Save it again.")
    image.draft(None, size)
    try:
        image.load()
    except OSError:  # Some cameras leave out the end marker. With one added, what is really missing comes out grey.
        image = Image.open(io.BytesIO(_content(file) + END_OF_IMAGE), formats=["JPEG"])
        image.draft(None, size)
        last = image.crop((image.width - 1, image.height - 1, *image.size)).tobytes()
        if all(abs(level - 128) <= 1 for level in last):
            raise damaged() from None
    return image


def check_heif(file: IO[bytes]) -> None:
    """libheif would leave the tiles that a cut-off file lacks blank, and say nothing."""
    end, start, kind = file.seek(0, io.SEEK_END), 0, b""
    while start < end and kind != b"mdat":
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = struct.unpack(">Q", file.read(8))[0] if size == 1 else size or end - start
        start += max(size, 8)
    if start > end:
        raise damaged()


def colour_tags(image: Image.Image, file: IO[bytes]) -> tuple[int, int]:
    """The primaries and transfer curve of a HEIC or AVIF that has no ICC profile."""
    if image.info.get("icc_profile"):
        return 0, 0
    if image.format == "AVIF":  # Pillow doesn't pass them on.
        box = re.search(rb"colrnclx(....)", _content(file, AVIF_HEADER_BYTES), re.DOTALL)
        return struct.unpack(">HH", box[1]) if box else (0, 0)
    tags = image.info.get("nclx_profile", {})
    return tags.get("color_primaries", 0), tags.get("transfer_characteristics", 0)


def _content(file: IO[bytes], most: int = -1) -> bytes:
    file.seek(0)
    return file.read(most)

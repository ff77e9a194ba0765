"""Loading a picture's pixels, where a format's decoder needs more care than it takes by itself."""

import io
import re
import struct
from typing import IO

from PIL import ExifTags, Image

from whatsit.model.errors import MediaError, TooLarge
from whatsit.model.media import limits
from whatsit.model.media.refusals import damaged

MOST_SCANS = 500  # Encoders write about ten. Each costs a pass over the whole picture, however few bytes it has.
START_OF_SCAN, END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
HEADER_BYTES = 1 << 16
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
"""Inside a scan, only zeros and restart markers follow that byte."""


def load_jpeg(image: Image.Image, file: IO[bytes], size: tuple[int, int]) -> Image.Image:
    """At the smallest of a half, a quarter or an eighth that is at least `size`."""
    if "progressive" in image.info and _content(file).count(START_OF_SCAN) > MOST_SCANS:
        raise TooLarge("decoding_too_large", f"The JPEG has over {MOST_SCANS} scans. Save it again.")
    image.draft(None, size)
    try:
        image.load()
    except OSError:  # Some cameras leave out the end marker. With one added, what is really missing comes out grey.
        image = Image.open(io.BytesIO(_picture_data(_content(file)) + END_OF_IMAGE), formats=["JPEG"])
        image.draft(None, size)
        last = image.crop((image.width - 1, image.height - 1, *image.size)).tobytes()
        if all(abs(level - 128) <= 1 for level in last):
            raise damaged() from None
    return image


def _picture_data(content: bytes) -> bytes:
    """Up to the first marker that can't belong to the picture. Some phones put a video or a panorama's data there."""
    place, scanned = 2, False
    while marker := _MARKER.search(content, place):
        if scanned and marker[0][1] not in b"\xc4\xda\xdb\xdd":  # Tables and further scans.
            return content[: marker.start()]
        scanned |= marker[0] == START_OF_SCAN
        place = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
    return content


def check_tiff(image: Image.Image, max_pixels: int) -> None:
    """A camera's raw file is a TIFF whose first picture is a preview. A tile is decoded whole, whatever its picture."""
    tags, names = image.getexif(), ExifTags.Base
    if names.DNGVersion in tags or tags.get(names.NewSubfileType, 0) & 1:
        raise MediaError("unsupported_media", "The file is a camera's raw picture. Save it as a JPEG or a HEIC.")
    tile = tags.get(names.TileWidth, 1), tags.get(names.TileLength, 1)
    limits.check_pixels(*tile, min(max_pixels, limits.PHOTO_PIXELS))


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
    """The primaries and transfer curve of a PNG that states them, or of a HEIC or AVIF that has no ICC profile."""
    header = _content(file, HEADER_BYTES) if image.format in ("PNG", "AVIF") else b""
    if image.format == "PNG" and (
        chunk := re.search(rb"\x00{3}\x04cICP(.)(.)", header.partition(b"IDAT")[0], re.DOTALL)
    ):
        image.info.pop("icc_profile", None)  # The PNG specification ranks cICP first.
        return chunk[1][0], chunk[2][0]
    if image.info.get("icc_profile"):
        return 0, 0
    if image.format == "AVIF":  # Pillow doesn't pass them on.
        box = re.search(rb"colrnclx(....)", header, re.DOTALL)
        return struct.unpack(">HH", box[1]) if box else (0, 0)
    tags = image.info.get("nclx_profile", {})
    return tags.get("color_primaries", 0), tags.get("transfer_characteristics", 0)


def _content(file: IO[bytes], most: int = -1) -> bytes:
    file.seek(0)
    return file.read(most)

"""Test files, written by the ffmpeg program so that they don't come from the library that reads them."""

import io
import subprocess

import cv2
import numpy as np
from PIL import Image

from whatsit.model.picture import resize

BITS = 12


def ffmpeg(*arguments, stdin=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def film(path, frames, options="", rate=30):
    height, width = frames[0].shape[:2]
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i - -pix_fmt yuv420p"
    ffmpeg(*source.split(), *options.split(), path, stdin=b"".join(frame.tobytes() for frame in frames))
    return path


def shown_by_ffmpeg(path, filters="null"):
    first = ffmpeg("-i", path, "-map", "0:v:0", "-frames:v", 1, "-vf", filters, "-f", "image2pipe", "-c:v", "bmp", "-")
    return np.array(Image.open(io.BytesIO(first)).convert("RGB"))


def scene(width=320, height=240):
    """Soft colours that no turn or mirror leaves the same."""
    patches = np.random.default_rng(1).integers(30, 226, (4, 5, 3), np.uint8)
    return cv2.resize(patches, (width, height), interpolation=cv2.INTER_LINEAR)


def numbered(count):
    """Frames that show their own number in binary, above a moving scene."""
    frames = []
    for number in range(count):
        bits = np.array([[255 * (number >> bit & 1) for bit in range(BITS)]], np.uint8).repeat(8, 1)
        frame = np.roll(scene(8 * BITS, 64), number, 1)
        frame[:32] = bits[..., None]
        frames.append(frame)
    return frames


def number_on(picture):
    row = picture[len(picture) // 4, :, 1]
    return sum(1 << bit for bit in range(BITS) if row[int((bit + 0.5) * len(row) / BITS)] > 128)


def difference(first, second):
    """In grey levels, on average."""
    return np.abs(resize(first, 32, 32).astype(int) - resize(second, 32, 32)).mean()


def saved(picture, kind, **options):
    file = io.BytesIO()
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(file, kind, **options)
    return file.getvalue()

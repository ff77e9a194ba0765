"""Frames from a video file or a camera, and frames into a video file."""

import re
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from whatsit.model.errors import MediaError, WhatsitError
from whatsit.model.media.container import LONGEST_PAUSE, find_track, open_container, packets
from whatsit.model.media.reading import read_frames
from whatsit.model.picture import Picture, shrink

SIDE = 1280
USUAL_RATE = 30.0
_CODECS = {".mp4": "h264", ".mov": "h264", ".mkv": "h264", ".avi": "mpeg4", ".webm": "libvpx-vp9"}
_OPTIONS = {"h264": {"preset": "veryfast"}, "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"}}

Frames = Generator[tuple[float, Picture]]


@dataclass(frozen=True)
class Footage:
    frames: Frames
    """Upright, each with its time in seconds."""
    rate: float
    count: int | None


def from_file(path: Path) -> Footage:
    try:
        with open_container(path) as container:
            track = find_track(container)
        rate = _mean_rate(path, track.stream)
    except MediaError as error:
        raise MediaError(error.code, f"{path}: {error}") from error
    frames = ((number / rate, picture) for number, picture in enumerate(read_frames(path, SIDE)))
    return Footage(frames, rate, len(track.packet_of))


def camera_number(source: str) -> int | None:
    match = re.fullmatch(r"camera|(?:/dev/video)?([0-9]{1,3})", source)
    return int(match[1] or 0) if match else None


def from_camera(number: int, is_wanted: Callable[[], bool] = lambda: True) -> Footage:
    """A frame that is not wanted is not decoded."""

    def frames() -> Frames:
        camera = cv2.VideoCapture(number)
        try:
            camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # Or answers would be about frames that waited in the driver.
            start = None
            while camera.grab():
                start = start or time.monotonic()
                if is_wanted() and (read := camera.retrieve())[0]:
                    yield time.monotonic() - start, shrink(np.ascontiguousarray(read[1][..., ::-1], np.uint8), SIDE)
        finally:
            camera.release()
        trouble = "stopped giving pictures" if start else "gives no picture"
        advice = "Check that it is plugged in, that no other program uses it, and that this one is allowed to."
        raise WhatsitError("no_camera", f"Camera {number} {trouble}. {advice}")

    return Footage(frames(), USUAL_RATE, None)


class VideoWriter:
    """A silent video, at the size of its first frame. The file is made when that frame comes."""

    def __init__(self, path: Path, rate: float) -> None:
        codec = _CODECS.get(path.suffix.lower())
        if codec is None:
            raise WhatsitError("unknown_format", f"Can't write a video as {path}. End it in {', '.join(_CODECS)}.")
        self._rate = Fraction(rate).limit_denominator(100)
        self._container = av.open(f"file:{path}", "w")  # With no prefix, a colon in the name would mean a protocol.
        stream = self._container.add_stream(codec, self._rate, _OPTIONS.get(codec))
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        self._last = -1

    def write(self, picture: Picture, seconds: float) -> None:
        if self._last < 0:
            height, width = (max(2, side // 2 * 2) for side in picture.shape[:2])  # Colour is stored at half size.
            encoder = self._stream.cctx
            encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
            encoder.bit_rate = round(0.15 * width * height * self._rate)
        tick = round(seconds * self._rate)
        if tick > self._last:  # A camera may be faster than the file's rate.
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base, self._last = tick, 1 / self._rate, tick
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._last >= 0:
            self._container.mux(self._stream.encode(None))
        self._container.close()


def _mean_rate(path: Path, stream: int) -> float:
    """From the timestamps, since browsers' recordings state no rate."""
    with open_container(path) as container:
        video = next(one for one in container.streams.video if one.index == stream)
        unit = float(video.time_base or 0)
        times = sorted(packet.pts * unit for packet in packets(container, [video]) if packet.pts is not None)
    seconds = sum(min(later - earlier, LONGEST_PAUSE) for earlier, later in pairwise(times))
    return min((len(times) - 1) / seconds, 240) if seconds else USUAL_RATE

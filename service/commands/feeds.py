"""A watched source as JPEGs at a low rate. While the scene is still, almost nothing is decoded or encoded."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np

from whatsit.model.errors import WhatsitError
from whatsit.model.media import jpeg
from whatsit.model.media.choice import fitted
from whatsit.model.media.frame import DecodedFrame, Source
from whatsit.model.picture import Picture
from whatsit.model.stillness import Stillness
from whatsit.service.commands.footage import SIDE, camera_number, from_camera, from_file

SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")
SETTLE = 60
"""Pictures without change, after which the scene is still. The service has stopped working on it by then."""
LONGEST_GAP = 1.5
"""Seconds between pictures. The service starts a stream afresh after two."""
PATIENCE_SECONDS = 10
LONGEST_RETRY = 30
LINGER = 12
"""How often a file's last picture is repeated, so that the checks that are under way can end."""

Feed = Generator[bytes | None]
"""None while the camera is away."""


def open_feed(source: str, fps: float, warn: Callable[[str], None]) -> Feed:
    if Path(source).is_file():
        return _from_file(Path(source), fps)
    if camera_number(source) is None and not source.lower().startswith(SCHEMES):
        # It may be a mistyped address with a password in it, so it isn't repeated.
        raise WhatsitError("no_such_source", "The source is not a file, a camera, or an rtsp:// or http:// address.")
    return _Camera(source, fps, warn).feed()


def _from_file(path: Path, fps: float) -> Feed:
    """As fast as the service answers."""
    due, data = 0.0, None
    with closing(from_file(path).frames) as frames:
        for seconds, picture in frames:
            if seconds >= due - 1e-6:
                due, data = max(due + 1 / fps, seconds), jpeg.encode(picture)
                yield data
    yield from [data] * LINGER


class _Camera:
    """A thread keeps up with the camera, and leaves its newest picture for `feed`."""

    def __init__(self, source: str, fps: float, warn: Callable[[str], None]) -> None:
        self._source, self._gap, self._warn = source, 1 / fps, warn
        self._stillness = Stillness(settled=SETTLE)
        self._still = False
        self._due = 0.0
        self._newest: bytes | None = None
        self._changed, self._closed = threading.Event(), threading.Event()

    def feed(self) -> Feed:
        reader = threading.Thread(target=self._keep_reading, daemon=True)
        reader.start()
        try:
            while reader.is_alive():
                self._changed.wait(LONGEST_GAP)
                self._changed.clear()
                yield self._newest
            raise WhatsitError("no_camera", "Reading the camera failed.")
        finally:
            self._closed.set()

    def _keep_reading(self) -> None:
        failures, said = 0, ""
        while not self._closed.wait(min(2**failures / 4, LONGEST_RETRY) if failures else self._due - time.monotonic()):
            failures, trouble = min(failures + 1, 10), "it sends no pictures"
            try:
                for picture in self._pictures():
                    if said:
                        self._warn("The camera is back.")
                    failures, said = 0, ""
                    self._take(picture)
                    if self._closed.is_set():
                        return
            except (av.FFmpegError, OSError) as error:  # Their full text holds the address, and so its password.
                failures, trouble = max(failures, 1), error.strerror or "it can't be read"
            except WhatsitError as error:
                failures, trouble = max(failures, 1), error.message.rstrip(".")
            if failures:  # An address that gives one picture and ends is simply asked again.
                self._newest = None
                if trouble != said:
                    self._warn(f"No pictures from the camera: {(said := trouble)}. Trying again.")

    def _take(self, picture: Picture) -> None:
        grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
        self._still = self._stillness.see(grey)
        self._due = time.monotonic() + (max(self._gap, 1) if self._still else self._gap)
        if not self._still or self._newest is None:
            self._newest = jpeg.encode(picture)
            self._changed.set()

    def _is_due(self) -> bool:
        return time.monotonic() >= self._due

    def _pictures(self) -> Iterator[Picture]:
        if (number := camera_number(self._source)) is not None:
            yield from (picture for _, picture in from_camera(number, self._is_due).frames)
            return
        options = {
            "rtsp_transport": "tcp",
            "protocol_whitelist": "rtsp,rtsps,rtp,http,https,tcp,tls,udp",
            "tls_verify": "1",
        }
        with av.open(self._source, options=options, timeout=PATIENCE_SECONDS) as container:
            if not container.streams.video:
                return
            stream = container.streams.video[0]
            source, decoding, last_key = Source(stream), False, -math.inf
            rare_keys = False
            for packet in container.demux(stream):
                # A key frame stands alone, so the frames up to the next one can be skipped if none will be wanted.
                if packet.is_keyframe:
                    alone = stream.codec_context.name == "mjpeg"
                    rare_keys, last_key = time.monotonic() - last_key > PATIENCE_SECONDS / 2, time.monotonic()
                    decoding = self._is_due() or not (alone or (self._still and not rare_keys))
                if decoding or not packet.size:
                    for frame in _decoded(packet):
                        if self._is_due():
                            yield fitted(DecodedFrame(frame, source), SIDE)
                            decoding = not self._still or rare_keys


def _decoded(packet: av.Packet[av.VideoStream]) -> list[av.VideoFrame]:
    try:
        return packet.decode()
    except av.InvalidDataError:  # A camera's stream often begins between key frames.
        return []

"""A decoded video frame as a player would show it."""

from fractions import Fraction
from typing import cast

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray
from PIL import Image

from whatsit.model.media import colour
from whatsit.model.picture import Picture

WIDEST_PIXEL = 4  # Anamorphic lenses reach 2. More is a broken header.
MATRICES = (0, 1, 4, 5, 6, 7, 9)  # Those of ITU-T H.273 that FFmpeg's scaler takes. Players treat the rest as unstated.
UNSTATED = 2


class Source:
    """What a video's frames share. Made before decoding starts, while the stream has the size of its first frame."""

    def __init__(self, stream: VideoStream) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self.pixel_aspect = aspect if 1 / WIDEST_PIXEL <= aspect <= WIDEST_PIXEL else 1
        self.size = stream.cctx.width, stream.cctx.height
        self.scaler = VideoReformatter()


class DecodedFrame:
    """It is scaled first, so that colour and rotation only ever touch a small picture."""

    def __init__(self, frame: av.VideoFrame, source: Source) -> None:
        if frame.colorspace not in MATRICES:
            frame.colorspace = UNSTATED
        self._frame = frame
        self._scaler = source.scaler
        self._sideways, self._down, self._across = _orientation(frame)
        self._pixel_aspect = source.pixel_aspect
        self.size = self._displayed(frame.width, frame.height)
        self.source_size = self._displayed(*source.size) if all(source.size) else self.size

    def picture(self, width: int, height: int) -> Picture:
        upright = cv2.transpose(self._srgb(height, width)) if self._sideways else self._srgb(width, height)
        for axis, step in enumerate((self._down, self._across)):
            upright = cv2.flip(upright, axis) if step < 0 else upright
        return np.ascontiguousarray(upright, np.uint8)

    def _displayed(self, width: int, height: int) -> tuple[int, int]:
        width = max(1, round(width * self._pixel_aspect))
        return (height, width) if self._sideways else (width, height)

    def _srgb(self, width: int, height: int) -> Picture:
        tags = self._frame.color_primaries, self._frame.color_trc
        if not colour.is_plain(*tags):
            return colour.to_srgb(self._scaled(width, height, "rgb48le"), *tags)
        if any(component.is_alpha for component in self._frame.format.components):
            return np.array(colour.flatten(Image.fromarray(self._scaled(width, height, "rgba"))))
        return cast(Picture, self._scaled(width, height, "rgb24"))

    def _scaled(self, width: int, height: int, layout: str) -> NDArray[np.uint16]:
        frame = _top_field(self._frame) if self._frame.interlaced_frame else self._frame
        scaled = self._scaler.reformat(frame, width, height, layout, interpolation=Interpolation.AREA, threads=1)
        return cast(NDArray[np.uint16], scaled.to_ndarray())


def _top_field(frame: av.VideoFrame) -> av.VideoFrame:
    """An interlaced frame weaves two moments together. One alone has no comb."""
    graph = av.filter.Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("field"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def _orientation(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether to transpose, then the steps down and across. PyAV's `rotation` can't tell a mirror from a turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # (x, y) is shown at (ax + cy, bx + dy).
    sideways = abs(b) > abs(a)
    down, across = (b, c) if sideways else (d, a)
    return sideways, -1 if down < 0 else 1, -1 if across < 0 else 1

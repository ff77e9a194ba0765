"""Decoding chosen frames of a video, and as little else as the codec allows."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, cast

import av
from av.video.stream import VideoStream

from whatsit.model.media import limits
from whatsit.model.media.container import find_track, open_container, packets
from whatsit.model.media.frame import DecodedFrame, Source
from whatsit.model.media.refusals import damaged
from whatsit.model.process.cores import cores

MOST_THREADS = 4  # Each holds frames of its own, and a run of frames is too short to keep more of them busy.
SLICE, IDR_SLICE = 1, 5


class Video:
    def __init__(self, path: Path) -> None:
        self._path = path
        with open_container(path, probe=False) as container:
            self._track = find_track(container)
        self._frame_of = {packet: frame for frame, packet in enumerate(self._track.packet_of)}
        self.key_frames = [self._frame_of[key] for key in self._track.key_packets if key in self._frame_of]

    def __len__(self) -> int:
        return len(self._track.packet_of)

    def __iter__(self) -> Iterator[DecodedFrame]:
        return (frame for _, frame in self.frames(range(len(self)), shortcuts=False))

    def frames(self, wanted: Collection[int], *, shortcuts: bool = True) -> Iterator[tuple[int, DecodedFrame]]:
        """The wanted frames with their numbers, in order. Those that are too damaged to decode are left out.

        The shortcuts are to start at key frames and to skip frames that no other refers to.
        """
        found = False
        with open_container(self._path) as container:
            stream = cast(VideoStream, container.streams[self._track.stream])
            source = Source(stream)
            decoder = stream.cctx
            decoder.thread_type = "AUTO"
            decoder.thread_count = min(2 * cores(), MOST_THREADS)
            try:
                decoder.open()
            except av.FFmpegError as error:
                raise damaged() from error
            for frame in self._decoded(decoder, packets(container, [stream]), wanted, shortcuts):
                limits.check_pixels(frame.width, frame.height, limits.FRAME_PIXELS)
                if frame.pts is not None and frame.pts in wanted:
                    found = True
                    yield frame.pts, DecodedFrame(frame, source)
        if not found and not shortcuts:
            raise damaged()

    def _decoded(
        self,
        decoder: av.VideoCodecContext,
        source: Iterator[av.Packet[Any]],
        wanted: Collection[int],
        shortcuts: bool,
    ) -> Iterator[av.VideoFrame]:
        needed = self._needed(wanted) if shortcuts else range(max(self._track.packet_of) + 1)
        for place, packet in enumerate(islice(source, max(needed) + 1)):
            if place not in needed:
                continue
            if place - 1 not in needed and place and not _starts_afresh(decoder, packet):
                yield from _decode(decoder, None)
                decoder.flush_buffers()
            packet.pts = self._frame_of.get(place, -1)  # The decoder hands it on to the frame.
            decoder.skip_frame = "NONREF" if shortcuts and packet.pts not in wanted else "DEFAULT"
            yield from _decode(decoder, packet)
        yield from _decode(decoder, None)

    def _needed(self, wanted: Collection[int]) -> set[int]:
        """The packets from the key frame before each wanted frame up to that frame."""
        keys = self._track.key_packets
        ends: dict[int, int] = {}
        for frame in wanted:
            packet = self._track.packet_of[frame]
            key = bisect_right(keys, packet) - 1
            if key > 0 and frame < self._frame_of.get(keys[key], -1):
                key -= 1  # In an open group, a frame shown before its key frame also refers to the group before.
            ends[keys[key]] = max(packet, ends.get(keys[key], 0))
        return {packet for start, end in ends.items() for packet in range(start, end + 1)}


def _starts_afresh(decoder: av.VideoCodecContext, packet: av.Packet[Any]) -> bool:
    """Whether this is an H.264 IDR picture. It resets the decoder itself, whose threads can then stay busy."""
    setup = decoder.extradata or b""
    if decoder.name != "h264" or len(setup) < 5 or setup[0] != 1:  # ISO/IEC 14496-15: each unit follows its length.
        return False
    units, prefix = memoryview(packet), 1 + (setup[4] & 3)
    while len(units) > prefix:
        if units[prefix] & 31 in (SLICE, IDR_SLICE):
            return units[prefix] & 31 == IDR_SLICE
        units = units[prefix + int.from_bytes(units[:prefix]) :]
    return False


def _decode(decoder: av.VideoCodecContext, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
    try:
        return decoder.decode(packet)
    except av.error.MemoryError as error:
        raise MemoryError from error
    except av.FFmpegError:  # Players carry on past a damaged packet.
        return []

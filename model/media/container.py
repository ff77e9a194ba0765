"""Opening a video file safely, and finding its frames without decoding them or trusting its header."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from whatsit.model.errors import MediaError
from whatsit.model.media import limits
from whatsit.model.media.refusals import damaged, sound_only, unsupported

# What cameras, browsers and editors write. Playlists and the like, which open other files and URLs, are left out.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,dv,mxf,ivf,h264,hevc"
SOUND_FILES = re.compile(rb"ID3|RIFF....WAVE|FORM....AIF|fLaC|caff|#!AMR|\xff[\xf1\xf3\xf9\xfb]", re.DOTALL)
VIDEO_FILES = re.compile(rb"....(ftyp|moov|mdat|wide)|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)
LONGEST_PAUSE = 1.0  # Seconds. A longer gap between timestamps adds nothing to a video's length.


@contextmanager
def open_container(path: Path, *, probe: bool = True) -> Iterator[InputContainer]:
    """FFmpeg probes a file by decoding its first frames, which counting its packets can do without."""
    allowed = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
    with path.open("rb", buffering=0) as named, open(named.fileno(), "rb", 0, closefd=False) as file:
        head = file.read(16)  # FFmpeg gets the file without its name, so it can only go by the content.
        file.seek(0)
        if SOUND_FILES.match(head):
            raise sound_only()
        try:
            container = av.open(
                file,
                "r",
                container_options=allowed if probe else allowed | {"codec_whitelist": "none"},
                options={"max_pixels": str(limits.FRAME_PIXELS)},
                buffer_size=2**17,
            )
        except (av.FFmpegError, OSError) as error:
            raise (damaged() if VIDEO_FILES.match(head) else unsupported()) from error
        with container:
            yield container


def packets(container: InputContainer, streams: list[VideoStream]) -> Iterator[av.Packet[Any]]:
    """A file that is cut short ends where the damage starts, as it does in a player."""
    with suppress(av.FFmpegError, OSError, IndexError):  # IndexError: PyAV, at a stream that starts mid-file.
        yield from (packet for packet in container.demux(tuple(streams)) if packet.size)


@dataclass(frozen=True)
class Track:
    """Packets are counted in the file's order, and frames in the order in which they are shown."""

    stream: int
    packet_of: list[int]  # For each frame. A packet that an edit list hides has no frame.
    key_packets: list[int]  # Where decoding can start.


class _Entry(NamedTuple):
    time: int | None
    is_key: bool
    is_hidden: bool


def find_track(container: InputContainer) -> Track:
    """The main video track: the first that isn't cover art, or a few stills beside a longer track."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if any(stream.disposition & Disposition.dependent and stream.frames == 1 for stream in streams):
        raise damaged()  # The tiles of a HEIC that the picture reader didn't recognise.
    if not streams:
        raise sound_only() if container.streams.audio else damaged()
    entries: dict[int, list[_Entry]] = defaultdict(list)
    for count, packet in enumerate(packets(container, streams)):
        entries[packet.stream_index].append(_Entry(packet.pts, packet.is_keyframe, packet.is_discard))
        limits.check_length(count, 0)
    if not entries:
        raise damaged()
    longest = max(map(len, entries.values()))
    stream = next(stream for stream in streams if 2 * len(entries[stream.index]) >= longest)
    if stream.cctx is None:
        raise MediaError("unsupported_media", "The video's codec can't be decoded. Save it as H.264 or HEVC.")
    limits.check_pixels(stream.cctx.width, stream.cctx.height, limits.FRAME_PIXELS)
    track = _number(stream.index, entries[stream.index])
    times = [time for place in track.packet_of if (time := entries[stream.index][place].time) is not None]
    steps = (max(0, later - earlier) * float(stream.time_base or 0) for earlier, later in pairwise(times))
    limits.check_length(len(track.packet_of), sum(min(step, LONGEST_PAUSE) for step in steps))
    return track


def _number(stream: int, entries: list[_Entry]) -> Track:
    """Timestamps only order the frames between two key frames, so they may repeat, jump or be missing."""
    keys = [place for place, entry in enumerate(entries) if entry.is_key] or [0]
    packet_of: list[int] = []
    for start, end in pairwise([*keys, len(entries)]):
        shown = [place for place in range(start, end) if not entries[place].is_hidden]
        if all(entries[place].time is not None for place in shown):
            shown.sort(key=lambda place: entries[place].time or 0)
        packet_of += shown
    if not packet_of:
        raise damaged()
    return Track(stream, packet_of, keys)

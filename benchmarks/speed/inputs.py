"""What is timed: hand-held sweeps over real pictures, as 720p JPEGs and as 1080p H.264. Also real video."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.stream import VideoStream
from platformdirs import user_cache_path

from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_frames, read_photo
from whatsit.model.picture import Picture, resize

RATE = 30
STREAM_FRAMES = 240
VIDEO_FRAMES = 10 * RATE
PHONE_BITS = {1080: 16_000_000, 2160: 45_000_000}  # A second, by height, as phones write H.264.


def sweep(scene: Picture, frames: int, width: int, height: int) -> Iterator[Picture]:
    """The camera drifts, rolls and shakes, and its sensor adds noise, so that no two frames are alike."""
    random = np.random.default_rng(0)
    grain = random.integers(0, 7, (height + 64, width + 64, 1), np.uint8).repeat(3, 2)
    for frame in range(frames):
        seconds = frame / RATE
        zoom = width / scene.shape[1] * (1.45 + 0.1 * np.sin(0.7 * seconds))
        centre = np.array(scene.shape[1::-1]) * (0.5 + 0.08 * np.sin([1.1 * seconds, 1.7 * seconds]))
        move = cv2.getRotationMatrix2D(tuple(centre), 4 * np.sin(seconds), zoom)
        move[:, 2] += np.array([width, height]) / 2 - centre + random.normal(0, 1.5, 2)
        top, left = random.integers(0, 64, 2)
        view = cv2.warpAffine(scene, move, (width, height), borderMode=cv2.BORDER_REFLECT)
        yield np.asarray(cv2.add(view, grain[top : top + height, left : left + width]), np.uint8)


class Inputs:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._folder = user_cache_path("whatsit") / "benchmark"
        self._folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def objects(self) -> list[Path]:
        """One photo each of over a hundred different things."""
        sets = ("things/teach", "cartons/teach", "produce")
        return [min(thing.glob("*.jpg")) for name in sets for thing in sorted((self._data / name).glob("*/"))]

    @cached_property
    def frames(self) -> list[bytes]:
        """A second in each of several cluttered scenes."""
        scenes = sorted((self._data / "clutter/query").glob("*.jpg"))[::8][: STREAM_FRAMES // RATE]
        return [jpeg.encode(view, 82) for path in scenes for view in sweep(read_photo(path, 640), RATE, 1280, 720)]

    @cached_property
    def filmed_objects(self) -> list[Path]:
        """The teaching videos of the six things in `real_frames`."""
        return sorted((self._data / "office/teach").glob("*/*.mp4"))

    @cached_property
    def real_frames(self) -> list[bytes]:
        """From the start of each of several real hand-held videos, enlarged to 960 x 720."""
        videos = sorted((self._data / "office/search").glob("*.mp4"))
        frames = (frame for path in videos for frame in islice(read_frames(path, 640), STREAM_FRAMES // len(videos)))
        return [jpeg.encode(resize(frame, 960, 720), 82) for frame in frames]

    def video(self, key_interval: int) -> Path:
        path = self._folder / f"1080p-key-every-{key_interval}.mp4"
        if not path.exists():
            with _filming(path, 1920, 1080, key_interval) as (container, stream):
                for packet in _encoded(stream, self._scene(), VIDEO_FRAMES):
                    container.mux(packet)
        return path

    def minute_of_4k(self) -> Path:
        """One second, sixty times over."""
        path = self._folder / "4k-minute.mp4"
        if not path.exists():
            with _filming(path, 3840, 2160, RATE) as (container, stream):
                second = [(packet, packet.pts, packet.dts) for packet in _encoded(stream, self._scene(), RATE)]
                for start in range(0, 60 * RATE, RATE):
                    for packet, shown, decoded in second:
                        again = av.Packet(bytes(packet))
                        again.stream, again.time_base, again.is_keyframe = stream, packet.time_base, packet.is_keyframe
                        again.pts, again.dts = start + (shown or 0), start + (decoded or 0)
                        container.mux(again)
        return path

    def _scene(self) -> Picture:
        """Nine pictures side by side give a large frame real detail to code."""
        photos = [resize(read_photo(photo, 640), 640, 480) for photo in self.objects[:9]]
        return np.vstack([np.hstack(photos[row : row + 3]) for row in (0, 3, 6)])


@contextmanager
def _filming(path: Path, width: int, height: int, key_interval: int) -> Iterator[tuple[OutputContainer, VideoStream]]:
    """The file gets its name once it is whole."""
    partial = path.with_suffix(".part")
    with av.open(partial, "w", format="mp4") as container:
        options = {"preset": "superfast", "g": str(key_interval), "sc_threshold": "0"}
        bits = PHONE_BITS[height]
        yield container, container.add_stream("libx264", RATE, options, width=width, height=height, bit_rate=bits)
    partial.rename(path)


def _encoded(stream: VideoStream, scene: Picture, frames: int) -> Iterator[av.Packet[Any]]:
    for view in sweep(scene, frames, stream.cctx.width, stream.cctx.height):
        yield from stream.encode(av.VideoFrame.from_ndarray(view))
    yield from stream.encode(None)

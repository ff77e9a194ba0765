"""Reading any video or photo, by its content. All of these raise MediaError for a file that can't be used."""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from whatsit.model.media import limits
from whatsit.model.media.choice import VIEW_SIDE, Chosen, Plan, choose_photo, fitted
from whatsit.model.media.edges import is_blank
from whatsit.model.media.photo import decode_photo, is_photo
from whatsit.model.media.recording import Recording
from whatsit.model.media.refusals import blank, damaged
from whatsit.model.picture import Picture

if TYPE_CHECKING:
    from whatsit.model.media.video import Video

SEED = 0  # Fixed, so that the same file always teaches the same thing.


def read_recording(path: Path) -> Recording:
    if is_video(path):
        chosen = _choose_video(_video(path))
    else:
        with path.open("rb") as file:
            chosen = choose_photo(*decode_photo(file, VIEW_SIDE))
    if all(map(is_blank, chain(chosen.views, *chosen.clips))):
        raise blank()
    return Recording.from_chosen(chosen)


def read_picture(data: bytes, longest_side: int, max_pixels: int = limits.JPEG_PIXELS) -> Picture:
    """A photo or a stream's frame, at one to two times `longest_side`, or as it is if it is smaller."""
    return decode_photo(io.BytesIO(data), longest_side, max_pixels)[0]


def read_photo(path: Path, longest_side: int) -> Picture:
    """As `read_picture`, from a file."""
    with path.open("rb") as file:
        return decode_photo(file, longest_side)[0]


def is_video(path: Path) -> bool:
    """True of anything but a still picture. Only a header is read: reading the frames says what is wrong, if any."""
    with path.open("rb") as file:
        return not is_photo(file)


def read_frames(path: Path, longest_side: int) -> Iterator[Picture]:
    """Every frame of a video, one at a time, at most `longest_side` pixels long."""
    for frame in _video(path):
        yield fitted(frame, longest_side)


def _video(path: Path) -> Video:
    """FFmpeg is loaded only here: a process that reads no video is spared its 17 MB and its start."""
    from whatsit.model.media.video import Video

    return Video(path)


def _choose_video(video: Video) -> Chosen:
    plan = Plan(len(video), SEED, video.key_frames)
    chosen = plan.choose(video.frames(plan.wanted))
    if chosen is None or chosen.found < 0.75:  # Some files mark frames as key frames that aren't.
        chosen = plan.choose(video.frames(plan.wanted, shortcuts=False))
    if chosen is None:
        raise damaged()
    return chosen

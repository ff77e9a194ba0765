"""Teaching recordings whose worth is known: good ones, and ones that miss the thing."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from whatsit.model.box import WHOLE, Box
from whatsit.model.media.reading import read_frames, read_photo, read_recording
from whatsit.model.media.recording import Recording
from whatsit.model.picture import Picture, resize

Named = tuple[str, Recording]
CORNERS = [Box(x, y, 0.3, 0.3) for x in (0, 0.7) for y in (0, 0.7)]


def good(data: Path) -> Iterator[Named]:
    """Real videos, real photos, and photos with a simulated hand-held camera."""
    for pattern in ("office/teach/*/*", "videos/teach/*/*", "videos/later/*", "awkward/*-in-hand.mp4"):
        yield from (
            (f"video {path.parent.name}/{path.name}", read_recording(path)) for path in sorted(data.glob(pattern))
        )
    for name, step in (("things", 1), ("cartons", 2), ("siblings", 1), ("desk", 2), ("tabletop", 1), ("packs", 5)):
        for folder in sorted((data / name / "teach").iterdir())[::step]:
            first, *_, last = sorted(folder.iterdir())
            yield f"photo {folder.name}", read_recording(first)
            if name in ("things", "siblings"):
                yield f"moved {folder.name}", _filmed([read_photo(last, 640)] * 12, WHOLE)


def misses(data: Path) -> Iterator[Named]:
    """Corners of real videos and photos that the taught thing stays out of, a floor, and dark rooms."""
    box = list(read_frames(data / "videos/teach/box/0.mp4", 640))[::4]
    for top in (0.2, 0.45, 0.65):
        yield f"beside box {top}", _filmed(box, Box(0, top, 0.31, 0.31))
    cup = list(read_frames(data / "videos/teach/cup/0.mp4", 640))[::4]
    yield from ((f"beside cup {n}", _filmed(cup, CORNERS[n])) for n in (0, 1))
    yield "floor", read_recording(data / "media/samsung-slow-motion-sef.mp4")
    labels = json.loads((data / "office/labels.json").read_text("utf-8"))
    for video in sorted(labels.keys() - {"crowd"}):
        frames = list(read_frames(data / f"office/search/{video}.mp4", 640))
        for start, corner in zip((0, 60, 120, 180), CORNERS, strict=True):
            shown = (one for n in range(start, start + 60) for one in labels[video].get(str(n), {}).values() if one)
            if len(frames) > start + 60 and not any(corner.holds_centre_of(Box(**one)) for one in shown):
                yield f"corner {video} {start}", _filmed(frames[start : start + 60 : 2], corner)
        yield f"dark {video}", Recording.from_frames([frame // 9 for frame in frames[:60:2]])
    for number, folder in enumerate(sorted((data / "things/teach").iterdir())):
        corner = Box(0.8 * (number % 2), 0.8 * (number // 2 % 2), 0.2, 0.2)
        yield f"ground {folder.name}", _filmed([read_photo(min(folder.iterdir()), 1024)] * 12, corner)


def _filmed(frames: Sequence[Picture], part: Box) -> Recording:
    """That part of each frame, enlarged, with a hand's drift and a camera's noise."""
    draw, seen = np.random.default_rng(0), []
    for number, frame in enumerate(frames):
        picture = resize(frame[part.slices(frame.shape)], 640, round(640 * len(frame) / frame.shape[1]))
        phase = 2 * np.pi * number / len(frames)
        warp = cv2.getRotationMatrix2D((320, len(picture) / 2), 5 * np.sin(phase), 1.06 + 0.04 * np.cos(phase))
        moved = cv2.warpAffine(picture, warp, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
        seen.append((moved + draw.normal(0, 2, (*moved.shape[:2], 1))).clip(0, 255).astype(np.uint8))
    return Recording.from_frames(seen)

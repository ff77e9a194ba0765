"""ORBIT's layout (Massiceti et al., ICCV 2021).

<root>/<split>/<user>/<object>/<clean|clutter>/<video>/<video>-00001.jpg
<root>/annotations/<split>/<video>.json
"""

import os
import re
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from whatsit.training.data.catalogue import Thing, User, Video, frame_name, subfolders
from whatsit.training.errors import DataError

KINDS = ("clean", "clutter")
LABELLED_SIDE = 1080
"""Boxes are in pixels of the full-size frame, in every edition."""

_LAYOUT = "<split>/<user>/<object>/<clean|clutter>/<video>/<video>-00001.jpg"


class PixelBox(BaseModel):
    x: float = Field(allow_inf_nan=False)
    y: float = Field(allow_inf_nan=False)
    w: float = Field(allow_inf_nan=False)
    h: float = Field(allow_inf_nan=False)


class Annotation(BaseModel):
    object_not_present_issue: bool | None = None
    object_bounding_box: PixelBox | None = None


Annotations = TypeAdapter(dict[str, Annotation])


def is_orbit(split: Path) -> bool:
    return any(folder.is_dir() for kind in KINDS for folder in split.glob(f"*/*/{kind}"))


def read_split(split: Path) -> tuple[User, ...]:
    """Annotations are optional as a whole. Where the split has any, every clutter video must have its own."""
    annotations = split.absolute().parent / "annotations" / split.absolute().name
    return tuple(
        User(user.name, tuple(_read_thing(thing, annotations) for thing in _needed(user, "objects")))
        for user in _needed(split, "users")
    )


def _needed(folder: Path, what: str) -> list[Path]:
    found = subfolders(folder) if folder.is_dir() else []
    if not found:
        raise DataError("wrong_layout", f"{folder} should hold folders of {what}. ORBIT's layout is {_LAYOUT}.")
    return found


def _read_thing(folder: Path, annotations: Path) -> Thing:
    clean, clutter = ([_read_video(video) for video in _needed(folder / kind, "videos")] for kind in KINDS)
    if both := {video.name for video in clean} & {video.name for video in clutter}:
        raise DataError("wrong_layout", f"{folder} has {min(both)} as both a clean and a clutter video. Remove one.")
    if annotations.is_dir():
        for video in clutter:
            _annotate(video, annotations / f"{video.name}.json")
    return Thing(folder.name, tuple(clean), tuple(clutter))


def _read_video(folder: Path) -> Video:
    pattern = re.compile(re.escape(folder.name) + r"-([0-9]{5}|[1-9][0-9]{5,8})\.jpg")
    numbers = []
    for name in os.listdir(folder):  # noqa: PTH208 - a Path for each of millions of frames is slow
        if match := pattern.fullmatch(name):
            numbers.append(int(match[1]))
        elif name[0] != "." and name.lower().endswith((".jpg", ".jpeg", ".png")):
            raise DataError("wrong_layout", f"{folder / name} should be named like {frame_name(folder.name, 1)}.")
    if not numbers:
        raise DataError("wrong_layout", f"{folder} holds no frames. ORBIT's layout is {_LAYOUT}.")
    return Video.unlabelled(folder.name, folder, np.sort(numbers))


def _annotate(video: Video, path: Path) -> None:
    try:
        records = Annotations.validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except FileNotFoundError:
        raise DataError("bad_annotation", f"{path} is missing. It should annotate {video.folder}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(map(str, first["loc"]))
        raise DataError("bad_annotation", f"{path} is no ORBIT annotation file: {place} {first['msg']}.") from None
    for index, number in enumerate(video.numbers):
        name = frame_name(video.name, number)
        if name not in records:
            raise DataError("bad_annotation", f"{path} has no record of {name}.")
        video.present[index] = not records[name].object_not_present_issue
        if video.present[index] and (box := records[name].object_bounding_box):
            left, top = max(box.x, 0), max(box.y, 0)
            width, height = min(box.x + box.w, LABELLED_SIDE) - left, min(box.y + box.h, LABELLED_SIDE) - top
            if width > 0 and height > 0:
                video.boxes[index] = [value / LABELLED_SIDE for value in (left, top, width, height)]

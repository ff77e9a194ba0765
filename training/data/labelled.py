"""A labelled set: `teach/<object>/*`, `labels.json`, and either photos in `query/` or videos in `search/`.

The labels give the objects in each photo, or in some frames of each video, with their boxes.
"""

from collections.abc import Iterable
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from whatsit.model.box import Box
from whatsit.training.data.catalogue import Scene, Truth, User, listing
from whatsit.training.data.folders import read_things, unpack
from whatsit.training.errors import DataError

Shown = dict[str, Box | None]
"""The objects in a picture, each with its box if that is known."""
_PHOTOS = TypeAdapter(dict[str, Shown])
_VIDEOS = TypeAdapter(dict[str, dict[NonNegativeInt, Shown]])


def is_labelled(root: Path) -> bool:
    return (root / "teach").is_dir() and (root / "labels.json").is_file()


def photo_labels(root: Path) -> dict[Path, Shown]:
    if (root / "search").is_dir():
        return {}
    labels = _read(root, _PHOTOS, '{"file": {"object": box or null}}')
    photos = {root / "query" / file: shown for file, shown in labels.items()}
    _check(root, photos, photos.values())
    return photos


def single_queries(root: Path) -> list[tuple[Path, str, Box | None]]:
    """The photos that show one object and no other. Training needs a frame to have one right answer."""
    return [(file, *next(iter(shown.items()))) for file, shown in photo_labels(root).items() if len(shown) == 1]


def read_labelled(root: Path, scratch: Path, side: int) -> User:
    """A photo of one object becomes a clutter video of that object. Every other photo or video is a scene."""
    photos, scenes = photo_labels(root), _search_videos(root, scratch, side)
    if not any(photos.values()) and not any(truth.shown for scene in scenes for truth in scene.truths.values()):
        raise DataError("too_little_data", f"Nothing in {root / 'labels.json'} shows an object.")
    things = {thing.name: thing for thing in read_things(root / "teach", scratch, side)}
    for video, shown in zip(unpack(list(photos), scratch, side), photos.values(), strict=True):
        if len(shown) != 1:
            scenes.append(Scene(video, {0: Truth(shown)}))
            continue
        ((name, box),) = shown.items()
        video.boxes[:] = astuple(box) if box else np.nan
        things[name] = replace(things[name], clutter=(*things[name].clutter, video))
    return User("all", tuple(things.values()), tuple(scenes))


def _search_videos(root: Path, scratch: Path, side: int) -> list[Scene]:
    if not (root / "search").is_dir():
        return []
    labels = _read(root, _VIDEOS, '{"video": {"frame": {"object": box or null}}}')
    by_stem = {path.stem: path for path in listing(root / "search")}
    videos = {by_stem.get(name, root / "search" / name): frames for name, frames in labels.items() if frames}
    _check(root, videos, [shown for frames in videos.values() for shown in frames.values()])
    scenes = []
    for video, frames in zip(unpack(list(videos), scratch, side), videos.values(), strict=True):
        if max(frames) >= len(video):
            problem = f"labels frame {max(frames)} of {video.source}, whose frames go from 0 to {len(video) - 1}"
            raise DataError("bad_annotation", f"{root / 'labels.json'} {problem}.")
        scenes.append(Scene(video, {index: _video_truth(frames[index]) for index in sorted(frames)}))
    return scenes


def _video_truth(shown: Shown) -> Truth:
    boxed: Shown = {name: box for name, box in shown.items() if box}
    return Truth(boxed, frozenset(shown.keys() - boxed.keys()))


def _read[T](root: Path, adapter: TypeAdapter[T], form: str) -> T:
    try:
        return adapter.validate_json((root / "labels.json").read_text("utf-8-sig"))
    except ValidationError, UnicodeDecodeError:
        raise DataError("bad_annotation", f"{root / 'labels.json'} should be JSON: {form}.") from None


def _check(root: Path, files: Iterable[Path], labels: Iterable[Shown]) -> None:
    path, listed = root / "labels.json", list(labels)
    if not all(np.isfinite(astuple(box)).all() for shown in listed for box in shown.values() if box):
        raise DataError("bad_annotation", f"A box in {path} is not made of finite numbers.")
    taught = {folder.name for folder in listing(root / "teach")}
    missing = [file for file in files if not file.exists()]
    missing += [root / "teach" / name for shown in listed for name in shown if name not in taught]
    if missing:
        raise DataError("bad_annotation", f"{path} names {missing[0]}, which is missing.")

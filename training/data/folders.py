"""Plain folders: `<root>/<object>/<any video or photo>`.

Episodes need any frame at once, so each file is unpacked a single time, by the service's own readers, into a scratch
folder of small upright JPEGs.
"""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock
from tqdm import tqdm

from whatsit.model.errors import MediaError
from whatsit.model.media.reading import is_video, read_frames, read_photo
from whatsit.model.picture import Picture, shrink
from whatsit.model.process.cores import cores
from whatsit.training.data.catalogue import Thing, Video, frame_name, listing, subfolders
from whatsit.training.errors import DataError

_SIDECARS = {".txt", ".md", ".json", ".csv", ".tsv", ".xml", ".xmp", ".aae"}


def media_files(folder: Path) -> list[Path]:
    if nested := subfolders(folder):
        raise DataError(
            "wrong_layout",
            f"{nested[0]} is a folder, where an object's videos or photos were expected. Use <root>/<object>/<file>, "
            "or ORBIT's <root>/<split>/<user>/<object>/<clean|clutter>/<video>/<video>-00001.jpg.",
        )
    files = [path for path in listing(folder) if path.suffix.lower() not in _SIDECARS]
    if not files:
        raise DataError("wrong_layout", f"{folder} holds no videos or photos. Add some, or remove the folder.")
    return files


def object_files(root: Path) -> dict[str, list[Path]]:
    files = {folder.name: media_files(folder) for folder in subfolders(root)}
    if not files:
        raise DataError("wrong_layout", f"{root} holds no folders. Give each object a folder of its videos or photos.")
    return files


def read_things(root: Path, scratch: Path, side: int) -> tuple[Thing, ...]:
    files = object_files(root)
    paths = [path for group in files.values() for path in group]
    videos = dict(zip(paths, unpack(paths, scratch, side), strict=True))
    # A copy of a file is the same video, and must not come to lie in both the support set and the query set.
    return tuple(
        Thing(name, tuple({videos[path].folder: videos[path] for path in group}.values()))
        for name, group in files.items()
    )


def unpack(paths: list[Path], scratch: Path, side: int) -> list[Video]:
    scratch.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(cores()) as pool:
        videos = pool.map(lambda path: _unpack(path, scratch, side), paths)
        return list(tqdm(videos, "Reading files", len(paths), leave=False, disable=None))


def pictures(path: Path, side: int) -> Iterable[Picture]:
    """A video's frames, or a photo as the only frame."""
    try:
        yield from read_frames(path, side) if is_video(path) else [read_photo(path, side)]
    except MediaError as error:
        raise DataError("bad_file", f"{path}: {error}") from None


def write_jpeg(path: Path, picture: Picture, quality: int) -> None:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    path.write_bytes(data.tobytes())


def _unpack(path: Path, scratch: Path, side: int) -> Video:
    with path.open("rb") as file:
        folder = scratch / f"{hashlib.file_digest(file, 'sha256').hexdigest()[:20]}-{side}"
    with FileLock(folder.with_suffix(".lock")):  # The processes of one machine share the work.
        if not folder.is_dir():
            partial = folder.with_suffix(".partial")
            partial.mkdir(exist_ok=True)
            for number, picture in enumerate(pictures(path, side), 1):
                write_jpeg(partial / frame_name(folder.name, number), shrink(picture, side), quality=95)
            partial.rename(folder)
    numbers = np.arange(len(listing(folder))) + 1
    return Video.unlabelled(f"{path.parent.name}/{path.name}", folder, numbers, source=path)

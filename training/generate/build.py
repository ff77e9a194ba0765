"""Deal objects out to splits and users, and write their videos and annotations."""

import json
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from whatsit.model.box import Box
from whatsit.model.picture import Picture
from whatsit.model.process.cores import cores
from whatsit.training.data.catalogue import frame_name
from whatsit.training.data.folders import write_jpeg
from whatsit.training.data.layout import SPLITS
from whatsit.training.data.orbit import LABELLED_SIDE, Annotation, PixelBox
from whatsit.training.data.samplers import some
from whatsit.training.errors import DataError
from whatsit.training.generate.sources import Source, find_sources
from whatsit.training.generate.videos import Footage, clean_video, clutter_video
from whatsit.training.seeds import random

_DISTRACTOR_PICTURES = 24


@dataclass(frozen=True)
class Shape:
    size: int = 224
    frames: int = 100
    """A video has between four and six fifths of this."""
    clean_videos: int = 3
    clutter_videos: int = 2
    objects_per_user: int = 6
    validation_share: float = 0.1
    test_share: float = 0.25
    seed: int = 0


@dataclass(frozen=True)
class Entry:
    split: str
    user: str
    name: str


def deal(names: Sequence[str], shape: Shape) -> list[Entry]:
    """Each object goes to one user of one split. A user has at least two."""
    held = [max(2, round(share * len(names))) for share in (shape.validation_share, shape.test_share)]
    counts = [len(names) - sum(held), *held]
    if counts[0] < 4:
        raise DataError(
            "too_little_data",
            f"Of {len(names)} objects, validation and test take {sum(held)}, and training needs 4. Add objects.",
        )
    order = random(shape.seed, "splits").permutation(sorted(names))
    entries, users = [], 0
    for split, own in zip(SPLITS, np.split(order, np.cumsum(counts[:2])), strict=True):
        # Training needs two users, so that each has another's objects to lie among.
        for group in np.array_split(own, max(2 if split == "train" else 1, len(own) // max(2, shape.objects_per_user))):
            users += 1
            entries += [Entry(split, f"P{users:03d}", str(name)) for name in group]
    return entries


def build_set(roots: Sequence[Path], out: Path, shape: Shape) -> list[Entry]:
    """`out` appears whole or not at all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DataError("bad_output", f"{out} exists and is not an empty folder. Remove it, or change --out.")
    sources = find_sources(roots)
    entries = deal(list(sources), shape)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
        root = Path(scratch, "set")

        def write(entry: Entry) -> None:
            # Training never sees a picture of a held-out object, and a scene never shows another of its user's.
            strangers = [other.name for other in entries if other.split == "train" and other.user != entry.user]
            _write_object(root, entry, sources[entry.name], [one for name in strangers for one in sources[name]], shape)

        with ThreadPoolExecutor(cores()) as pool:
            list(tqdm(pool.map(write, entries), "Filming", len(entries), unit="object", leave=False, disable=None))
        root.replace(out)
    return entries


def _write_object(root: Path, entry: Entry, own: list[Source], strangers: list[Source], shape: Shape) -> None:
    rng, size = random(shape.seed, entry.name), shape.size
    own = some(own, len(own), len(own), rng)
    half = (len(own) + 1) // 2  # No picture is behind both a clean video and a clutter video.
    others = [source.read(size) for source in some(strangers, _DISTRACTOR_PICTURES, _DISTRACTOR_PICTURES, rng)]
    for kind, videos, pool in (
        ("clean", shape.clean_videos, own[:half]),
        ("clutter", shape.clutter_videos, own[half:]),
    ):
        for number in range(videos):
            picture: Picture = pool[number % len(pool)].read(2 * size)
            count = max(1, round(shape.frames * rng.uniform(0.8, 1.2)))
            footage = (
                clean_video(picture, count, size, rng)
                if kind == "clean"
                else clutter_video(picture, others, count, size, rng)
            )
            video = f"{entry.user}--{entry.name}--{kind}--{number}"
            annotations = root / "annotations" / entry.split / f"{video}.json"
            _write_video(root / entry.split / entry.user / entry.name / kind / video, annotations, footage)


def _write_video(folder: Path, annotations: Path, footage: Footage) -> None:
    folder.mkdir(parents=True)
    records = {}
    for index, frame in enumerate(footage.frames):
        name = frame_name(folder.name, index + 1)
        write_jpeg(folder / name, frame, quality=85)
        record = Annotation(object_not_present_issue=not footage.present[index])
        if footage.boxes:
            record.object_bounding_box = _in_pixels(footage.boxes[index])
        records[name] = record.model_dump(exclude_unset=True)
    annotations.parent.mkdir(parents=True, exist_ok=True)
    annotations.write_text(json.dumps(records))


def _in_pixels(box: Box | None) -> PixelBox | None:
    if box is None:
        return None
    x, y, w, h = (round(LABELLED_SIDE * value) for value in (box.x, box.y, box.width, box.height))
    return PixelBox(x=x, y=y, w=w, h=h)

"""A labelled picture set: `teach/<object>/*`, `query/*` and `labels.json`.

The labels map a query's file name to the objects in it and their boxes, null where unknown.
"""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from whatsit.model.box import Box
from whatsit.training.data.catalogue import Thing
from whatsit.training.data.folders import read_things, unpack
from whatsit.training.errors import DataError

_Labels = TypeAdapter(dict[str, dict[str, Box | None]])


def is_labelled(root: Path) -> bool:
    return (root / "teach").is_dir() and (root / "labels.json").is_file()


def single_queries(root: Path) -> list[tuple[Path, str, Box | None]]:
    """The queries that show one object and no other, since a frame has one right answer."""
    path = root / "labels.json"
    try:
        labels = _Labels.validate_json(path.read_text("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        raise DataError("bad_annotation", f'{path} should be JSON: {{"file": {{"object": box or null}}}}.') from None
    if not all(np.isfinite(astuple(box)).all() for shown in labels.values() for box in shown.values() if box):
        raise DataError("bad_annotation", f"A box in {path} is not made of finite numbers.")
    queries = [(root / "query" / file, *next(iter(shown.items()))) for file, shown in labels.items() if len(shown) == 1]
    for file, name, _ in queries:
        for needed in (file, root / "teach" / name):
            if not needed.exists():
                raise DataError("bad_annotation", f"{path} names {needed}, which is missing.")
    return queries


def read_labelled(root: Path, scratch: Path, side: int) -> tuple[Thing, ...]:
    """Each query becomes a clutter video of one frame."""
    queries = single_queries(root)
    if not queries:
        raise DataError("too_little_data", f"No query in {root / 'labels.json'} shows exactly one object.")
    things = {thing.name: thing for thing in read_things(root / "teach", scratch, side)}
    for video, (_, name, box) in zip(unpack([file for file, _, _ in queries], scratch, side), queries, strict=True):
        video.boxes[:] = astuple(box) if box else np.nan
        things[name] = replace(things[name], clutter=(*things[name].clutter, video))
    return tuple(things.values())

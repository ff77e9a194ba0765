"""The evidence that a checkpoint gives on a labelled set, for users who have taught all, half or one of its objects."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from model.box import Box
from model.example import Example
from model.media.reading import read_photo, read_recording
from model.recognizer import Recognizer
from model.regions.by_regions import ByRegions
from model.regions.evidence import Evidence
from model.regions.observing import Frame, observe_photo
from model.regions.prototypes import RegionPrototypes
from model.shot import Shot


@dataclass(frozen=True)
class LabelledSet:
    name: str
    teach: dict[str, list[Path]]
    queries: dict[Path, dict[str, Box | None]]
    """The objects in each picture."""

    @classmethod
    def read(cls, root: Path) -> "LabelledSet":
        """From `teach/<object>/*`, `query/*` and `labels.json`."""
        teach = {folder.name: sorted(folder.iterdir()) for folder in sorted((root / "teach").iterdir())}
        labels = json.loads((root / "labels.json").read_text("utf-8"))
        shown = {file: {name: box and Box(**box) for name, box in boxes.items()} for file, boxes in labels.items()}
        return cls(root.name, teach, {root / "query" / file: boxes for file, boxes in shown.items()})

    def learn(self, recognizer: Recognizer) -> dict[str, bytes]:
        examples = {name: [Example(read_recording(file)) for file in files] for name, files in self.teach.items()}
        return {name: recognizer.learn(own).features for name, own in examples.items()}


@dataclass(frozen=True)
class Trial:
    """One user."""

    kind: str
    evidence: Evidence
    """(pictures, objects)."""
    shown: NDArray[np.bool_]
    boxes: list[tuple[Box, Box]]
    """What was found and what is true, for each object that is shown with a box."""


def run_trials(
    recognizer: Recognizer, labelled: LabelledSet, pool: Executor, kinds: Sequence[str] = ("all", "half", "one")
) -> list[Trial]:
    """Picture by picture, so that the users share what doesn't depend on them."""
    regions, features, names, pictures = (
        recognizer.pooling,
        labelled.learn(recognizer),
        list(labelled.teach),
        labelled.queries,
    )
    assert isinstance(regions, ByRegions)
    users = [("all", names, list(pictures)), *(("half", names[half::2], list(pictures)) for half in (0, 1))]
    for name in names[:: max(1, len(names) // 8)]:
        showing, others = ([path for path in pictures if (name in pictures[path]) == is_in] for is_in in (True, False))
        users.append(("one", [name], showing[:15] + others[:25]))
    users = [user for user in users if user[0] in kinds]
    memories = [recognizer.remember({name: features[name] for name in taught}) for _, taught, _ in users]

    def observe(path: Path) -> dict[int, tuple[Evidence, list[tuple[Box, Box]]]]:
        frame, results = Frame(Shot(read_photo(path, recognizer.photo_side)), regions.networks), {}
        for user, memory in enumerate(memories):
            if path in users[user][2]:
                assert isinstance(memory.prototypes, RegionPrototypes)
                seen = observe_photo(frame, memory.prototypes, regions.photo_areas, None)
                truths = {index: box for index, name in enumerate(memory.ids) if (box := pictures[path].get(name))}
                results[user] = seen.evidence, [(seen.locate(index), box) for index, box in truths.items()]
        return results

    observed = dict(zip(pictures, tqdm(pool.map(observe, pictures), labelled.name, len(pictures)), strict=True))
    return [
        Trial(
            kind,
            np.array([observed[path][user][0] for path in paths]),
            np.array([[name in pictures[path] for name in memories[user].ids] for path in paths]),
            [pair for path in paths for pair in observed[path][user][1]],
        )
        for user, (kind, _, paths) in enumerate(users)
    ]


def figures(trials: Sequence[Trial], calibrator: Callable[[Evidence], NDArray[np.float32]]) -> dict[str, float]:
    """In percent, as docs/recognition.md defines them."""
    tally: dict[str, list[bool]] = {name: [] for name in FIGURES}
    for trial in trials:
        confidence, empty = calibrator(trial.evidence), ~trial.shown.any(1)
        if trial.kind == "all":
            tally["top1"] += list(np.take_along_axis(trial.shown, confidence.argmax(1)[:, None], 1)[~empty, 0])
            tally["pointed"] += [truth.holds_centre_of(box) for box, truth in trial.boxes]
            tally["iou50"] += [truth.iou(box) >= 0.5 for box, truth in trial.boxes]
        else:
            suffix = "1" if trial.kind == "one" else ""
            tally["found" + suffix] += list(confidence[trial.shown] > 0.5)
            tally["false" + suffix] += list(confidence[empty].max(1) > 0.5)
    return {name: 100 * float(np.mean(values)) for name, values in tally.items() if values}


FIGURES = ("top1", "pointed", "iou50", "found", "false", "found1", "false1")

"""A labelled set of photos: `teach/<object>/*`, `query/*` and `labels.json`."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from whatsit.model.box import Box
from whatsit.model.example import Example
from whatsit.model.media.reading import read_recording
from whatsit.model.recognizer import Recognizer

Shown = dict[str, Box | None]
"""The objects in a picture, each with its box if that is known."""


@dataclass(frozen=True)
class LabelledSet:
    name: str
    teach: dict[str, list[Path]]
    queries: dict[Path, Shown]

    @classmethod
    def read(cls, root: Path) -> Self:
        teach = {folder.name: sorted(folder.iterdir()) for folder in sorted((root / "teach").iterdir())}
        labels = json.loads((root / "labels.json").read_text("utf-8"))
        shown = {file: {name: box and Box(**box) for name, box in boxes.items()} for file, boxes in labels.items()}
        return cls(root.name, teach, {root / "query" / file: boxes for file, boxes in shown.items()})

    def thinned(self, most: int) -> Self:
        """With at most this many queries, evenly spread."""
        return replace(self, queries=dict(list(self.queries.items())[:: -(-len(self.queries) // most)]))

    def learn(self, recognizer: Recognizer) -> dict[str, bytes]:
        examples = {name: [Example(read_recording(file)) for file in files] for name, files in self.teach.items()}
        return {name: recognizer.learn(own).features for name, own in examples.items()}

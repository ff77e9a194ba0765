"""A labelled set of photos: `teach/<object>/*`, `query/*` and `labels.json`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from whatsit.model.box import Box
from whatsit.model.example import Example
from whatsit.model.media.reading import read_recording
from whatsit.model.recognizer import Recognizer
from whatsit.training.data.folders import object_files
from whatsit.training.data.labelled import Shown, is_labelled, photo_labels
from whatsit.training.errors import DataError


@dataclass(frozen=True)
class LabelledSet:
    name: str
    teach: dict[str, list[Path]]
    queries: dict[Path, Shown]
    unjudged: dict[Path, set[str]] = field(default_factory=dict)
    """For some queries, the objects that may be in them too."""

    @classmethod
    def read(cls, root: Path) -> Self:
        if not is_labelled(root) or not (queries := photo_labels(root)):
            need = "teach/<object>/<file>, query/<photo> and labels.json"
            raise DataError("wrong_layout", f"Calibration needs a labelled set of photos in {root}: {need}.")
        return cls(root.name, object_files(root / "teach"), queries)

    def thinned(self, most: int) -> Self:
        """With at most this many queries, evenly spread."""
        return replace(self, queries=dict(list(self.queries.items())[:: -(-len(self.queries) // most)]))

    def showing(self, taught: Sequence[str]) -> list[tuple[Path, str, Box]]:
        """Each query that shows one of these objects in a known box, with the object and the box."""
        boxes = ((path, name, box) for path, shown in self.queries.items() for name, box in shown.items())
        return [(path, name, box) for path, name, box in boxes if box and name in taught]

    def without(self, taught: Sequence[str]) -> list[Path]:
        """The queries that show none of these objects."""
        return [path for path, shown in self.queries.items() if shown.keys().isdisjoint(taught)]

    def learn(self, recognizer: Recognizer) -> dict[str, bytes]:
        examples = {name: [Example(read_recording(file)) for file in files] for name, files in self.teach.items()}
        return {name: recognizer.learn(own).features for name, own in examples.items()}

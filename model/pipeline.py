"""What every recognition pipeline offers. Checkpoints differ in how they turn a picture into scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whatsit.model.advice import Advice, TextApart
from whatsit.model.answer import Hint
from whatsit.model.box import Box
from whatsit.model.coach import Aim
from whatsit.model.example import Example
from whatsit.model.inspection import Inspection, Kinship
from whatsit.model.picture import Floats, Picture
from whatsit.model.query_image import QueryImage
from whatsit.model.tensors import Tensors


@dataclass(frozen=True)
class ObjectFeatures:
    tensors: Tensors
    variety: float
    """1 minus the cosine between the two views that differ most."""
    boxes: Mapping[int, Box] = field(default_factory=dict)
    """Of the examples in which the object was found again, with the help of the others."""
    text: tuple[str, ...] = ()
    advice: tuple[Advice, ...] = ()


@dataclass(frozen=True)
class Findings:
    """One entry for each of a user's objects."""

    confidence: Floats
    present: NDArray[np.bool_]
    locate: Callable[[int], Box | None]
    cells: Floats
    """The newest frame's features, (rows, columns, width), to compare with corrections."""
    hints: Mapping[int, Hint] = field(default_factory=dict)
    """For each object that is possible, what would settle it."""
    text: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """What was read on the thing that an object is placed at."""


class Prototypes(Protocol):
    @property
    def nbytes(self) -> int:
        """Beyond the objects' own tensors, which it may refer to."""

    @property
    def confusable(self) -> Mapping[int, int]: ...

    @property
    def text_apart(self) -> Mapping[int, TextApart]: ...


class Pipeline[P: Prototypes, Seen](Protocol):
    frame_side: int
    preview_side: int
    """All but a few of a stream's frames are used at only this size."""
    photo_side: int

    def warm(self) -> None: ...

    def inspect(self, example: Example, alone: bool) -> Inspection:
        """An example that is `alone` is its object's only one."""

    def kinship(self, inspections: Sequence[Inspection]) -> Kinship: ...

    def learn(self, inspections: Sequence[Inspection], read: Callable[[int], Example]) -> ObjectFeatures:
        """From the examples that are used. `read` gives one of them, by its place."""

    def aim(self, query: QueryImage) -> Aim:
        """A frame of a recording that is under way."""

    def adapt(self, objects: Sequence[Tensors]) -> P:
        """All that looks across objects."""

    def observe(self, prototypes: P, query: QueryImage, find: int | None) -> Seen:
        """A photo. `find` is the object being sought."""

    def prepare(self, query: QueryImage, number: int) -> None:
        """Do ahead what `follow` would do for any user, if this is frame `number` of its stream."""

    def follow(self, prototypes: P, query: QueryImage, find: int | None, before: Seen | None) -> Seen:
        """A stream's frame, with what is kept of the earlier ones in its causal window."""

    def decide(self, prototypes: P, seen: Seen) -> Findings: ...

    def place(self, prototypes: P, seen: Seen, index: int) -> Box | None:
        """Where an object is, given that it is in the photo. None if that would be a guess."""

    def maps(self, picture: Picture) -> list[Floats]:
        """Each form that `Findings.cells` can take for this picture."""

    def locate(self, prototypes: P, cells: Floats, index: int) -> Box | None:
        """Where an object most likely is in one of those maps."""

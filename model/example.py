"""What goes into teaching, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass

from whatsit.model.advice import Advice
from whatsit.model.box import Box
from whatsit.model.media.recording import Recording


@dataclass(frozen=True)
class Example:
    recording: Recording
    box: Box | None = None
    """The user's own box on the first view, saying which thing is meant."""
    used: bool | None = None
    """The user's own word on whether to learn from it."""


@dataclass(frozen=True)
class KnownExample:
    """One that has been learnt from before. Its frames are read only if they are needed again."""

    notes: bytes
    """Its entry in `Learnt.notes`."""
    read: Callable[[], Example]
    used: bool | None = None


@dataclass(frozen=True)
class Lesson:
    """What was learnt from one example."""

    box: Box | None
    advice: tuple[Advice, ...]
    used: bool = True
    """If not, it has no effect on any answer."""
    filmed: bool = False


@dataclass(frozen=True)
class Learnt:
    """One object, from its own examples alone."""

    features: bytes
    """Empty if no example is used."""
    examples: tuple[Lesson, ...]
    enough: bool
    advice: tuple[Advice, ...]
    text: tuple[str, ...] = ()
    """The prominent lines of its label, most prominent first."""
    notes: tuple[bytes, ...] = ()
    """For each example, if there are several: what spares inspecting it again when another is added or deleted."""


@dataclass(frozen=True)
class Correction:
    object_id: str | None
    """None for "none of mine"."""
    features: bytes

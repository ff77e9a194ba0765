"""What goes into teaching, and what comes out."""

from dataclasses import dataclass

from model.advice import Advice
from model.box import Box
from model.media.recording import Recording


@dataclass(frozen=True)
class Example:
    recording: Recording
    box: Box | None = None
    """The user's own box on the first view, saying which thing is meant."""


@dataclass(frozen=True)
class Lesson:
    """What was learnt from one example."""

    box: Box | None
    advice: tuple[Advice, ...]


@dataclass(frozen=True)
class Learnt:
    """One object, from its own examples alone."""

    features: bytes
    examples: tuple[Lesson, ...]
    enough: bool
    advice: tuple[Advice, ...]


@dataclass(frozen=True)
class Correction:
    object_id: str | None
    """None for "none of mine"."""
    features: bytes

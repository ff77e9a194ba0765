"""What is said of one frame."""

from dataclasses import dataclass
from typing import Literal

from whatsit.model.advice import Advice
from whatsit.model.box import Box

Hint = Literal["move_closer", "hold_still", "show_label", "turn_it"]


@dataclass(frozen=True)
class Candidate:
    id: str
    confidence: float
    present: bool
    box: Box | None
    possible: bool = False
    """Not present, but worth walking towards."""
    hint: Hint | None = None
    """What would settle a possible one."""
    text: tuple[str, ...] = ()
    """The lines of print that were read on the thing in `box`, most prominent first."""


@dataclass(frozen=True)
class Answer:
    candidates: tuple[Candidate, ...] = ()
    """Best first, whether present or not."""
    advice: tuple[Advice, ...] = ()
    present: tuple[str, ...] = ()
    """The ids of all that are present, whether or not they are among `candidates`."""

    @property
    def best(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.present), None)


@dataclass(frozen=True)
class Reading:
    """All the print in one photo."""

    text: tuple[str, ...]
    """Its lines, from the top of the print down."""
    codes: tuple[str, ...]
    advice: tuple[Advice, ...]

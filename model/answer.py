"""What is said of one frame."""

from dataclasses import dataclass

from model.advice import Advice
from model.box import Box


@dataclass(frozen=True)
class Candidate:
    id: str
    confidence: float
    present: bool
    box: Box | None


@dataclass(frozen=True)
class Answer:
    candidates: tuple[Candidate, ...] = ()
    """Best first, whether present or not."""
    advice: tuple[Advice, ...] = ()

    @property
    def best(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.present), None)

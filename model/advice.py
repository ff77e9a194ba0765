"""What a person can do to get better answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    code: str
    message: str

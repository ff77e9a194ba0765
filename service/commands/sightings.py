"""What was seen, in words."""

from collections.abc import Sequence
from typing import Protocol

from model.box import Box

_CENTRE = 0.13  # As on the web page.


class Sighting(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def confidence(self) -> float: ...
    @property
    def box(self) -> Box | None: ...


def in_words(sightings: Sequence[Sighting]) -> str:
    seen = "; ".join(f"{one.name} ({one.confidence:.0%}), {place(one.box)}" for one in sightings)
    return f"{seen or 'none of your things'}."


def place(box: Box | None) -> str:
    """Such as "left, low"."""
    if box is None:
        return "in view"
    across, down = box.x + box.width / 2 - 0.5, box.y + box.height / 2 - 0.5
    sides = {"left": -across, "right": across, "high": -down, "low": down}
    return ", ".join(word for word, distance in sides.items() if distance > _CENTRE) or "centre"

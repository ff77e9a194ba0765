"""What was seen, in words."""

from collections.abc import Sequence
from typing import Protocol

from whatsit.model.box import Box

# As on the web page.
_CENTRE = 0.13
_HINTS = {
    "move_closer": "move closer",
    "hold_still": "hold still",
    "show_label": "show the label",
    "turn_it": "turn it",
}


class Sighting(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def confidence(self) -> float: ...
    @property
    def box(self) -> Box | None: ...
    @property
    def hint(self) -> str | None:
        """Only a thing that is possibly there has one."""

    @property
    def text(self) -> Sequence[str]: ...


def in_words(sightings: Sequence[Sighting]) -> str:
    return f"{'; '.join(map(_phrase, sightings)) or 'none of your things'}."


def _phrase(one: Sighting) -> str:
    words = f"{one.name} ({one.confidence:.0%}), {place(one.box)}"
    words = f"possibly {words}, {_HINTS[one.hint]}" if one.hint else words
    return f'{words}, reading "{", ".join(one.text)}"' if one.text else words


def place(box: Box | None) -> str:
    """Such as "left, low"."""
    if box is None:
        return "in view"
    across, down = box.x + box.width / 2 - 0.5, box.y + box.height / 2 - 0.5
    sides = {"left": -across, "right": across, "high": -down, "low": down}
    return ", ".join(word for word, distance in sides.items() if distance > _CENTRE) or "centre"

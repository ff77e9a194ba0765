"""Guiding someone who is filming a thing and can't see the picture."""

from collections.abc import Callable
from dataclasses import dataclass

from whatsit.model.advice import Advice
from whatsit.model.box import Box
from whatsit.model.picture import Floats
from whatsit.model.query_image import QueryImage

ENOUGH_SIDES = 4


@dataclass(frozen=True)
class Aim:
    """How one frame shows the thing that stands out in it."""

    box: Box | None
    fault: Advice | None
    feature: Floats | None
    """Of the thing, if it has no fault."""
    new_side: float
    """The cosine between two such features under which they are of different sides."""


@dataclass(frozen=True)
class Guidance:
    box: Box | None
    advice: tuple[Advice, ...]
    """Empty for a frame that is good to teach from."""
    sides: int
    """Different views of the thing in the good frames so far, up to `ENOUGH_SIDES`."""
    enough: bool


class Coach:
    """Belongs to one recording."""

    def __init__(self, aim: Callable[[QueryImage], Aim]) -> None:
        self._aim = aim
        self._sides: list[Floats] = []

    def reset(self) -> None:
        self._sides = []

    def see(self, query: QueryImage) -> Guidance:
        box, faults = None, query.advice
        if not faults:
            aim = self._aim(query)
            box, faults, feature = aim.box, (aim.fault,) if aim.fault else (), aim.feature
            if feature is not None and all(feature @ side < aim.new_side for side in self._sides):
                self._sides = [*self._sides, feature][:ENOUGH_SIDES]
        return Guidance(box, faults, len(self._sides), len(self._sides) == ENOUGH_SIDES)

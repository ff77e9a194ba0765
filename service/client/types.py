"""What the service answers with. Fields that a newer service adds are ignored."""

from datetime import datetime

from pydantic import BaseModel, Field

from whatsit.model.advice import Advice
from whatsit.model.box import Box
from whatsit.model.events import Event


class Example(BaseModel, frozen=True):
    id: str
    width: int
    height: int
    box: Box | None
    """The region that was learnt, on the thumbnail."""
    advice: list[Advice]
    used: bool
    """If not, it has no effect on any answer."""
    kind: str
    """`photo` or `video`."""
    created_at: datetime


class Sighting(BaseModel, frozen=True):
    place: str
    at: datetime


class Object(BaseModel, frozen=True):
    id: str
    name: str
    created_at: datetime
    enough: bool
    """Whether it has been taught enough."""
    advice: list[Advice]
    examples: list[Example]
    text: list[str] = []
    """The prominent lines of its label."""
    last_seen: Sighting | None = None


class Candidate(BaseModel, frozen=True):
    id: str
    name: str
    confidence: float
    present: bool
    box: Box | None
    possible: bool = False
    """Not present, but worth walking towards."""
    hint: str | None = None
    """What would settle a possible one: `move_closer`, `hold_still`, `show_label` or `turn_it`."""
    text: list[str] = []
    """The lines of print that were read on the thing, most prominent first."""


class Answer(BaseModel, frozen=True):
    object: str | None
    """The name of the best present candidate."""
    object_id: str | None
    candidates: list[Candidate]
    """Best first, whether present or not."""
    advice: list[Advice]

    @property
    def present(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.present]

    @property
    def possible(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.possible]


class FrameAnswer(Answer, frozen=True):
    frame: int
    """Counted from 0."""
    dropped: int = 0
    events: list[Event] = []


class Reading(BaseModel, frozen=True):
    text: list[str]
    """The lines of print, from the top."""
    codes: list[str]
    advice: list[Advice]


class Correction(BaseModel, frozen=True):
    id: str
    object_id: str | None
    """None for "none of mine"."""
    box: Box | None
    created_at: datetime


class Token(BaseModel, frozen=True):
    id: str
    label: str | None
    created_at: datetime
    expires_at: datetime | None


class NewToken(Token, frozen=True):
    token: str = Field(repr=False)
    """The secret, which the service can't show again."""


class Code(BaseModel, frozen=True):
    code: str = Field(repr=False)
    user: str
    expires_at: datetime


class Paired(BaseModel, frozen=True):
    user: str
    token: str = Field(repr=False)


class Identity(BaseModel, frozen=True):
    user: str | None
    operator: bool


class UserSummary(BaseModel, frozen=True):
    id: str
    objects: int

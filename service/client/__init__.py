"""A typed client of the Whatsit service. It needs neither torch, numpy nor the server's libraries."""

from whatsit.model.advice import Advice
from whatsit.model.box import Box
from whatsit.model.events import Event
from whatsit.service.client.client import Client, User
from whatsit.service.client.errors import ClientError
from whatsit.service.client.stream import Stream
from whatsit.service.client.transport import Upload
from whatsit.service.client.types import (
    Answer,
    Candidate,
    Code,
    Correction,
    Example,
    FrameAnswer,
    Identity,
    NewToken,
    Object,
    Paired,
    Reading,
    Sighting,
    Token,
    UserSummary,
)

__all__ = [
    "Advice",
    "Answer",
    "Box",
    "Candidate",
    "Client",
    "ClientError",
    "Code",
    "Correction",
    "Event",
    "Example",
    "FrameAnswer",
    "Identity",
    "NewToken",
    "Object",
    "Paired",
    "Reading",
    "Sighting",
    "Stream",
    "Token",
    "Upload",
    "User",
    "UserSummary",
]

"""A typed client of the Whatsit service. It needs neither torch, numpy nor the server's libraries."""

from model.advice import Advice
from model.box import Box
from service.client.client import Client, User
from service.client.errors import ClientError
from service.client.stream import Stream
from service.client.transport import Upload
from service.client.types import (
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
    "Example",
    "FrameAnswer",
    "Identity",
    "NewToken",
    "Object",
    "Paired",
    "Reading",
    "Stream",
    "Token",
    "Upload",
    "User",
    "UserSummary",
]

"""The service's refusals, each with its HTTP status."""

from collections.abc import Iterator
from contextlib import contextmanager

from whatsit.model.errors import MediaError, WhatsitError


class Refusal(WhatsitError):
    status = 400


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TooSlow(Refusal):
    status = 408


class Conflict(Refusal):
    status = 409


class Gone(Refusal):
    status = 410


class FramesMissing(Gone):
    pass


class TooBig(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503


class Full(Refusal):
    status = 507


@contextmanager
def blamed(name: str) -> Iterator[None]:
    """Name the file in what a decoder says of it."""
    try:
        yield
    except MediaError as error:
        raise type(error)(error.code, f"{name}: {error.message}", file=name) from None

"""Every error as an RFC 9457 problem document."""

import errno
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from whatsit.model.errors import MediaError, NotLocated, TooLarge, WhatsitError
from whatsit.service.errors import Full, Invalid, Refusal, TooBig
from whatsit.service.library.pairing import GUESS_SECONDS

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}
DETAILS = {404: "There is no such route. See /docs.", 405: "This route doesn't take that method. See /docs."}


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **facts: Any
) -> JSONResponse:
    detail = detail.encode(errors="replace").decode()  # It may quote text that has no UTF-8 form.
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    return JSONResponse(body | facts, status, {**HEADERS.get(status, {}), **(headers or {})}, MEDIA_TYPE)


def status_of(error: WhatsitError) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, MediaError | NotLocated):
        return 413 if isinstance(error, TooLarge) else 422
    return 500


def explain(error: BaseException) -> JSONResponse | None:
    """None for an error that nobody foresaw."""
    match error:
        case WhatsitError():
            wait = {"Retry-After": str(GUESS_SECONDS)} if error.code == "too_many_guesses" else None
            return problem(status_of(error), error.code, error.message, wait, **error.facts)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return explain(Full("disk_full", "The server's disk is full, so nothing was changed. Free some space."))
        case RequestValidationError():
            return explain(Invalid("invalid_request", " ".join(map(_fault, error.errors()[:5]))))
        case HTTPException() if error.detail.startswith("Too many files"):
            return explain(TooBig("too_many_files", f"{error.detail} Send the rest as further examples."))
        case HTTPException():
            # FastAPI turns whatever goes wrong while it reads a body into a 400, with the reason as its cause.
            code = HTTPStatus(error.status_code).name.lower()
            plain = problem(error.status_code, code, DETAILS.get(error.status_code, error.detail), error.headers)
            return (error.__cause__ and explain(error.__cause__)) or plain
    return None


def _fault(fault: Mapping[str, Any]) -> str:
    field = ".".join(part for part in fault["loc"][1:] if isinstance(part, str)) or fault["loc"][0]
    if field in ("file", "files"):
        return f"`{field}` must be a file in a multipart form, with a file name. With curl: -F {field}=@photo.jpg"
    return f"`{field}`: {fault['msg']}."


async def handle(_: Request, error: Exception) -> JSONResponse:
    if response := explain(error):
        return response
    raise error

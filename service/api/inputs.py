"""What routes take: the service's parts, the access that the gate gave, small bodies and uploaded files."""

import hashlib
import os
import shutil
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Security, UploadFile, params
from fastapi.exceptions import RequestValidationError
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer
from pydantic import BaseModel, TypeAdapter, ValidationError

from whatsit.model.box import Box
from whatsit.service.api.problems import MEDIA_TYPE
from whatsit.service.api.schemas import Problem, to_json
from whatsit.service.components import Components
from whatsit.service.errors import Invalid
from whatsit.service.languages import Language, choose
from whatsit.service.library.access import Access, operator_only
from whatsit.service.library.boxes import GivenBox
from whatsit.service.library.catalog_store import Once
from whatsit.service.library.teaching import Upload

OPTIONAL_BOX: TypeAdapter[GivenBox | None] = TypeAdapter(GivenBox | None)
BOX_EXAMPLE = '{"x": 0.3, "y": 0.4, "width": 0.35, "height": 0.2}'
RetryKey = Annotated[str | None, Header(max_length=255, description="A retry with the same key is applied once.")]
JPEG_REPLY: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, meaning in (("4XX", "Refused"), ("5XX", "Try again later"))
}


def guarded_router(prefix: str, tag: str) -> APIRouter:
    """The gate does the checking. This only describes it in the OpenAPI document."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        dependencies=[Security(HTTPBearer(auto_error=False, description="The operator's key, or a user's token."))],
        responses=PROBLEMS,
    )


async def _components(connection: HTTPConnection) -> Components:
    components: Components = connection.app.state.components
    return components


async def _access(request: Request, user: Annotated[str, params.Path(examples=["ann"])]) -> Access:
    access: Access = request.state.access
    if access.user != user:
        raise RuntimeError("The gate and the router disagree on the user.")
    return access


async def operator(request: Request) -> None:
    if request.state.own:
        raise operator_only()


def member(components: TheComponents, access: TheAccess) -> None:
    components.tokens.refuse_guests(access)


async def _language(connection: HTTPConnection) -> Language:
    return choose(connection.headers.get("accept-language", ""))


def body_of[Model: BaseModel](model: type[Model]) -> Callable[[Request], Awaitable[Model]]:
    """JSON under any declared type (`curl -d` declares a form), or a form, or the query string."""

    async def read(request: Request) -> Model:
        body = await request.body()
        try:
            if body.lstrip().startswith(b"{") or (body and "form" not in request.headers.get("content-type", "")):
                given = model.model_validate_json(body).model_dump(exclude_unset=True)
            else:
                async with request.form(max_files=0) as form:
                    given = dict(form)
            return model.model_validate({**request.query_params, **given})
        except ValidationError as error:
            raise RequestValidationError([{**f, "loc": ("body", *f["loc"])} for f in error.errors()]) from None

    return read


def described_body(model: type[BaseModel], *, required: bool) -> dict[str, Any]:
    return {
        "requestBody": {"required": required, "content": {"application/json": {"schema": model.model_json_schema()}}}
    }


class Files:
    """Hands uploaded files to the decoders, for as long as the request lasts."""

    def __init__(self, request: Request, idempotency_key: str | None) -> None:
        self.held: ExitStack = request.state.held
        self._route = request.scope["path"]
        self._key = idempotency_key

    def path(self, file: UploadFile) -> Path:
        if sys.platform == "linux":  # The parser's file has no name, so even kill -9 leaves nothing behind.
            descriptor = file.file.fileno()
            file.file.flush()
            return Path(f"/proc/{os.getpid()}/fd/{descriptor}")
        copy = self.held.enter_context(NamedTemporaryFile(prefix="whatsit-"))  # noqa: SIM115
        file.file.seek(0)
        shutil.copyfileobj(file.file, copy)
        copy.flush()
        return Path(copy.name)

    def uploads(self, files: Sequence[UploadFile], boxes: Sequence[str] | None) -> list[Upload]:
        if boxes and any(boxes) and len(boxes) != len(files):
            raise Invalid(
                "invalid_box", "Send one `box` for each file, in their order, with `null` where there is none."
            )
        given = [_box(text) for text in boxes] if boxes and any(boxes) else [None] * len(files)
        return [Upload(file_name(file), self.path(file), box) for file, box in zip(files, given, strict=True)]

    def once(self, files: Sequence[UploadFile], *fields: object) -> Once | None:
        if not self._key:
            return None
        request = hashlib.sha256(to_json([self._route, fields]))
        for file in files:
            file.file.seek(0)
            request.update(hashlib.file_digest(file.file, "sha256").digest())  # type: ignore[call-overload]
        return Once(self._key, request.hexdigest())


async def _files(request: Request, idempotency_key: RetryKey = None) -> Files:
    return Files(request, idempotency_key)


def file_name(file: UploadFile) -> str:
    return (file.filename or "the file")[:200]


def _box(text: str) -> Box | None:
    try:
        given = OPTIONAL_BOX.validate_json(text or "null")
    except ValidationError:
        raise Invalid(
            "invalid_box", f"A box is JSON, in fractions of the frame and inside it: {BOX_EXAMPLE}."
        ) from None
    return given.box() if given else None


TheComponents = Annotated[Components, Depends(_components)]
TheAccess = Annotated[Access, Depends(_access)]
TheLanguage = Annotated[Language, Depends(_language)]
TheFiles = Annotated[Files, Depends(_files)]

"""Access and limits, checked before a byte of the body is read. FastAPI would read it all before any dependency ran."""

import asyncio
from contextlib import ExitStack

from anyio import to_thread
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whatsit.model.errors import WhatsitError
from whatsit.model.process.scheduler import OWNER
from whatsit.service.api.problems import problem, status_of
from whatsit.service.components import Components
from whatsit.service.errors import TooBig, TooSlow
from whatsit.service.library.access import Access
from whatsit.service.library.names import check_user
from whatsit.service.settings import MB

GUARDED = {"users", "me", "qr"}
UPLOADS = {"objects", "examples", "corrections", "recognize", "read", "import"}
SMALL_BODY = 64_000
SLOWEST_BYTES_A_SECOND = 5_000


def bearer(headers: Headers) -> str | None:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip().encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else None


def admit(components: Components, scope: Scope, secret: str | None) -> tuple[Access | None, Access | None]:
    """The caller's own access (None for the operator), and theirs to the user in the path (None if there is none)."""
    own = components.tokens.identify(secret)
    _, top, *rest = scope["path"].split("/")
    if top != "users" or not rest:
        return own, None
    # The router sees an escaped slash as a real one, and would cut such an id in two.
    escaped_slash = b"%2f" in scope["raw_path"].lower().partition(b"/users/")[2].partition(b"/")[0]
    return own, components.tokens.admit(own, check_user("/" if escaped_slash else rest[0]))


class Gate:
    def __init__(self, app: ASGIApp, components: Components) -> None:
        self._app = app
        self._components = components

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["path"].lstrip("/").partition("/")[0] not in GUARDED:
            return await self._app(
                scope, _Body(receive, SMALL_BODY, self._components.settings.stall_seconds).receive, send
            )
        with ExitStack() as held:
            try:
                limited = await self._enter(scope, receive, held)
            except WhatsitError as error:
                return await problem(status_of(error), error.code, error.message)(scope, receive, send)

            async def release_and_send(message: Message) -> None:
                """A client that has its reply may send the next request at once, so its slots must be free by then."""
                if message["type"] == "http.response.body" and not message.get("more_body"):
                    held.close()
                await send(message)

            await self._app(scope, limited, release_and_send)

    async def _enter(self, scope: Scope, receive: Receive, held: ExitStack) -> Receive:
        components, settings, headers = self._components, self._components.settings, Headers(scope=scope)
        own, access = await to_thread.run_sync(admit, components, scope, bearer(headers))
        scope["state"].update(own=own, access=access, held=held)
        user = access.user if access else own.user if own else ""
        OWNER.set(user)
        held.enter_context(components.requests.hold(user))

        action = scope["path"].rpartition("/")[2]
        upload = scope["method"] == "POST" and action in UPLOADS
        body = _Body(receive, settings.max_upload_mb * MB if upload else SMALL_BODY, settings.stall_seconds)
        length = int(headers.get("content-length", 0))
        body.check_size(length)
        one_photo = action == "recognize" and 0 < length <= settings.max_frame_mb * MB
        if (upload and not one_photo) or action == "export":
            held.enter_context(components.uploads.hold(user))
        return body.receive


class _Body:
    def __init__(self, receive: Receive, largest: int, stall_seconds: float) -> None:
        self._receive = receive
        self._largest = largest
        self._stall_seconds = stall_seconds
        self._patience = stall_seconds
        self._size = 0
        self._whole = False

    def check_size(self, size: int) -> None:
        if size > self._largest:
            message = f"This request can be {self._largest / MB:g} MB. Send a shorter video, or fewer files at once."
            raise TooBig("upload_too_large", message)

    async def receive(self) -> Message:
        if self._whole:
            return await self._receive()
        # Waiting uses up patience and bytes earn it back, so a trickle runs out just as silence does.
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            async with asyncio.timeout(self._patience):
                message = await self._receive()
        except TimeoutError:
            raise TooSlow("upload_too_slow", "The upload stalled. Send it again on a better connection.") from None
        size = len(message.get("body", b""))
        self._patience = min(self._stall_seconds, self._patience - (clock() - began) + size / SLOWEST_BYTES_A_SECOND)
        self._size += size
        self._whole = not message.get("more_body")
        self.check_size(self._size)
        return message

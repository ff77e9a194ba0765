"""Opening and closing a stream: the origin, signing in, a slot, and the code that it ends with."""

import logging
from contextlib import suppress
from urllib.parse import urlsplit

from anyio import to_thread
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError
from structlog.contextvars import bound_contextvars

from whatsit.model.process.scheduler import OWNER
from whatsit.service.api.connections import ANONYMOUS
from whatsit.service.api.gate import admit, bearer
from whatsit.service.api.guide import GuideStream
from whatsit.service.api.inputs import TheComponents
from whatsit.service.api.middleware import request_id
from whatsit.service.api.schemas import SignIn
from whatsit.service.api.stream import LONGEST_TEXT, Stream, receive
from whatsit.service.components import Components
from whatsit.service.errors import Forbidden, Refusal, Unauthorized

log = logging.getLogger(__name__)
router = APIRouter()

TRY_AGAIN_LATER = 1013
LONGEST_REASON = 123


@router.websocket("/users/{user}/stream")
async def stream(socket: WebSocket, components: TheComponents) -> None:
    await _open(socket, components, Stream)


@router.websocket("/users/{user}/guide")
async def guide(socket: WebSocket, components: TheComponents) -> None:
    await _open(socket, components, GuideStream)


async def _open(socket: WebSocket, components: Components, kind: type[Stream]) -> None:
    # Even a refusal comes after accepting, since a browser can't see why a handshake failed.
    with bound_contextvars(request_id=request_id(socket.headers)):
        try:
            await socket.accept()
            await _serve(socket, components, kind)
        except WebSocketDisconnect as left:
            log.info("stream", extra={"close_code": left.code})
        except Refusal as refusal:
            code = TRY_AGAIN_LATER if refusal.status == 429 or refusal.status >= 500 else 4000 + refusal.status
            await _close(socket, code, f"{refusal.code}: {refusal.message}")
        except Exception:
            log.exception("stream failed")
            await _close(socket, 1011, "internal_error")


async def _serve(socket: WebSocket, components: Components, kind: type[Stream]) -> None:
    _check_origin(socket, components)
    secret = bearer(socket.headers) or await _first_message(socket, components)
    _, access = await to_thread.run_sync(admit, components, socket.scope, secret)
    assert access is not None
    OWNER.set(access.user)
    with components.streams.hold(access.user):
        await kind(socket, components, access).run()


def _check_origin(socket: WebSocket, components: Components) -> None:
    """Browsers don't apply the same-origin rule to WebSockets. They do say the origin, which other clients needn't."""
    origin, allowed = socket.headers.get("origin", "").lower(), components.settings.allowed_origins
    hosts = (socket.headers.get("host"), socket.headers.get("x-forwarded-host"))
    own = {host.lower() for host in (*hosts, urlsplit(components.settings.public_url or "").netloc) if host}
    if origin and origin not in allowed and "*" not in allowed and origin.partition("://")[2] not in own:
        raise Forbidden("origin_not_allowed", "Add this page's origin to --allowed-origins.")


async def _first_message(socket: WebSocket, components: Components) -> str:
    socket.scope["state"][ANONYMOUS] = True
    async with components.anonymous.hold():
        message = await receive(socket)
    with suppress(ValidationError):
        token = SignIn.model_validate_json(message[:LONGEST_TEXT]).token
        socket.scope["state"][ANONYMOUS] = False
        return token
    raise Unauthorized("missing_token", 'The first message must be {"type": "auth", "token": "..."}.')


async def _close(socket: WebSocket, code: int, reason: str) -> None:
    log.info("stream", extra={"close_code": code})
    with suppress(WebSocketDisconnect, RuntimeError):  # The client may have left first.
        await socket.close(code, reason.encode()[:LONGEST_REASON].decode(errors="ignore"))

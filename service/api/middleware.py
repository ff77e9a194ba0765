"""What surrounds every HTTP request: its id, its log line, its metrics, safe headers and a last resort for errors."""

import asyncio
import logging
import re
import secrets
import time
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bound_contextvars

from whatsit.service import metrics
from whatsit.service.api.problems import problem

log = logging.getLogger(__name__)

METHODS = {"GET", "HEAD", "POST", "PATCH", "DELETE", "OPTIONS"}
PROBES = {"/healthz", "/readyz", "/metrics"}
LINGER_SECONDS = 5
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "connect-src 'self'; manifest-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)
DOCS_POLICY = "default-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"


def request_id(headers: Headers) -> str:
    given = headers.get("x-request-id", "")
    return given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else secrets.token_hex(8)


class RequestMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange, began = _Exchange(scope, receive, send), time.perf_counter()
        with bound_contextvars(request_id=exchange.id):
            try:
                await self._app(scope, exchange.receive, exchange.send)
            except Exception:
                log.exception("request failed")
                if not exchange.status:
                    detail = f"The service failed. Its log has the cause, under request {exchange.id}."
                    await problem(500, "internal_error", detail)(scope, exchange.receive, exchange.send)
            _record(scope, exchange.status, time.perf_counter() - began)


class _Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        self.id = request_id(headers)
        self.status = 0
        self._path: str = scope["path"]
        self._receive = receive
        self._send = send
        self._unread = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

    async def receive(self) -> Message:
        message = await self._receive()
        self._unread = message.get("more_body", False)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self._add_headers(MutableHeaders(scope=message))
        elif self._unread and not message.get("more_body"):
            # Closing on a client that is still sending resets the connection, and it would never see why.
            await self._send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    while self._unread:
                        await self.receive()
            message = {"type": "http.response.body"}
        await self._send(message)

    def _add_headers(self, headers: MutableHeaders) -> None:
        page = self._path == "/" or self._path.startswith("/static")
        headers["x-request-id"] = self.id
        headers["x-content-type-options"] = "nosniff"
        headers["referrer-policy"] = "no-referrer"
        headers["cache-control"] = "no-cache" if page else "no-store"
        headers["content-security-policy"] = DOCS_POLICY if self._path == "/docs" else PAGE_POLICY
        if self._unread:
            headers["connection"] = "close"


def _record(scope: Scope, status: int, seconds: float) -> None:
    """By the route's pattern: the path itself holds a user's id, and a query string could hold anything."""
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in METHODS else "other"
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    level = logging.DEBUG if route in PROBES and status == 200 else logging.INFO
    log.log(level, "request", extra={"method": method, "route": route, "status": status, "ms": round(seconds * 1e3, 1)})

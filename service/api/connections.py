"""The bounds on a connection that uvicorn lacks: slow or endless headers, and replies that nobody reads."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

HEADER_BYTES = 64_000
ANONYMOUS_BYTES = 1_000_000
ANONYMOUS = "anonymous"
"""In a socket's state, true while it waits for the message that signs it in."""


class Deadline:
    """Drops a connection unless it is stopped in time."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._timer: asyncio.TimerHandle | None = None

    def start(self, transport: asyncio.Transport) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(self._seconds, transport.abort)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None


def protocols(stall_seconds: float) -> tuple[type[asyncio.Protocol], type[asyncio.Protocol]]:
    class Read(asyncio.Protocol):
        transport: asyncio.Transport

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            self._unread = Deadline(stall_seconds)

        def pause_writing(self) -> None:
            self._unread.start(self.transport)
            super().pause_writing()

        def resume_writing(self) -> None:
            self._unread.stop()
            super().resume_writing()

        def connection_lost(self, exc: Exception | None) -> None:
            self._unread.stop()
            super().connection_lost(exc)

    class Http(Read, HttpToolsProtocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._headers_due = Deadline(stall_seconds)
            self._headers_due.start(transport)
            self._header_bytes: int | None = 0

        def data_received(self, data: bytes | memoryview) -> None:
            if self._header_bytes is not None:
                self._headers_due.start(self.transport)
                self._header_bytes += len(data)
            super().data_received(data)
            if self._header_bytes and self._header_bytes > HEADER_BYTES and not self.transport.is_closing():
                self.send_400_response("The request's headers are too large.")

        def on_headers_complete(self) -> None:
            self._headers_due.stop()
            self._header_bytes = None
            super().on_headers_complete()

        def on_message_complete(self) -> None:
            self._header_bytes = 0
            super().on_message_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._headers_due.stop()
            super().connection_lost(exc)

    class WebSocket(Read, WebSocketsSansIOProtocol):
        _anonymous_bytes = 0

        def data_received(self, data: bytes) -> None:
            if hasattr(self, "scope") and self.scope["state"].get(ANONYMOUS):
                self._anonymous_bytes += len(data)
                if self._anonymous_bytes > ANONYMOUS_BYTES:
                    return self.transport.abort()
            super().data_received(data)

    return Http, WebSocket

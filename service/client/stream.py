"""The recognition stream."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from whatsit.service.client.errors import ClientError, unreachable
from whatsit.service.client.transport import Transport, is_loopback
from whatsit.service.client.types import FrameAnswer

_CLOSE_CODES = {4401: "unauthorized", 4403: "forbidden", 4410: "user_deleted", 1013: "busy"}


class Stream:
    """Comes from `User.stream`. One thread may `send` while another calls `receive`."""

    def __init__(self, socket: ClientConnection, timeout: float) -> None:
        self._socket = socket
        self._timeout = timeout

    def recognize(self, picture: bytes) -> FrameAnswer:
        """Sends one encoded picture and waits for its answer, so no frame is dropped."""
        self.send(picture)
        return self.receive()

    def send(self, picture: bytes) -> None:
        """Doesn't wait. Of the pictures that arrive while the service works, it answers only the newest."""
        self._send(picture)

    def receive(self) -> FrameAnswer:
        """The next answer. A bad frame raises a `ClientError` with no `status`, and the stream can still be used."""
        return FrameAnswer.model_validate(self._receive())

    def configure(self, *, top: int = 5, find: str | None = None, place: str | None = None) -> None:
        """Sets how many candidates come back, the id of one that is always among them, and where the camera is."""
        self._send(json.dumps({"type": "configure", "top": top, "find": find, "place": place}))

    def reset(self) -> None:
        """Makes the service forget the frames so far, as after a cut."""
        self._send(json.dumps({"type": "reset"}))

    def _send(self, message: str | bytes) -> None:
        try:
            self._socket.send(message)
        except ConnectionClosed as error:
            raise _closed(error) from error

    def _receive(self) -> Any:
        try:
            message = json.loads(self._socket.recv(self._timeout))
        except ConnectionClosed as error:
            raise _closed(error) from error
        except TimeoutError as error:
            raise ClientError("timeout", f"The service sent no answer in {self._timeout:g} seconds.") from error
        if message["type"] == "error":
            raise ClientError(message["code"], message["detail"])
        return message


@contextmanager
def open_stream(transport: Transport, path: str) -> Iterator[Stream]:
    local = is_loopback(transport.url)
    address = transport.url.replace("http", "ws", 1) + path
    with ExitStack() as stack:
        try:
            # Pictures are compressed already.
            opening = connect(address, additional_headers=transport.headers, compression=None, proxy=not local or None)
            socket = stack.enter_context(opening)
        except (OSError, WebSocketException) as error:
            raise unreachable(transport.url, error) from error
        stream = Stream(socket, transport.timeout)
        stream._receive()  # "ready"
        yield stream


def _closed(error: ConnectionClosed) -> ClientError:
    status, reason = (error.rcvd.code, error.rcvd.reason) if error.rcvd else (1006, "")
    message = f"The stream ended: {reason or 'the connection was lost.'}"
    return ClientError(_CLOSE_CODES.get(status, "stream_closed"), message, status)

"""HTTP requests: signing, uploads with progress, retries, and problems raised as errors."""

import dataclasses
import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlsplit

import httpx2

from whatsit.model.box import Box
from whatsit.service.client.errors import ClientError, unreachable

Upload = str | os.PathLike[str] | bytes
"""A file's path, or its content."""
Progress = Callable[[int, int], object]
"""Called with the bytes sent so far and the bytes in all."""
Fields = Sequence[tuple[str, str | Box | None]]

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
"""Never reached through a proxy from the environment, which would see the key."""
_BUSY = (429, 503)
_LONGEST_WAIT = 10


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in [host.strip("[]") for host in LOOPBACK]


def route(*parts: str) -> str:
    """Each part stays one segment, whatever it holds: dots are escaped so that `..` can't climb."""
    return "".join("/" + quote(part, safe="").replace(".", "%2E") for part in parts)


class Transport:
    def __init__(self, url: str, key: str | None, timeout: float, retries: int) -> None:
        self.url = url.rstrip("/")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.timeout = timeout
        self._retries = retries
        self._http = httpx2.Client(
            headers=self.headers,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            mounts={f"all://{host}": None for host in LOOPBACK},
        )

    def close(self) -> None:
        self._http.close()

    def read(self, method: str, path: str, **options: Any) -> bytes:
        with self.open(method, path, **options) as response:
            return response.read()

    def parse(self, method: str, path: str, **options: Any) -> Any:
        with self.open(method, path, **options) as response:
            try:
                return json.loads(response.read())
            except ValueError:
                raise _problem(response) from None

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        *,
        files: Sequence[tuple[str, Upload]] = (),
        fields: Fields = (),
        progress: Progress | None = None,
        **options: Any,
    ) -> Iterator[httpx2.Response]:
        """A successful response whose body is still to be read."""
        with ExitStack() as stack:
            parts: list[Any] = [(name, (None, _text(value))) for name, value in fields]
            parts += [(name, _part(upload, stack)) for name, upload in files]
            headers = {"Idempotency-Key": uuid.uuid4().hex} if files else {}
            try:
                request = self._http.build_request(method, self.url + path, files=parts, headers=headers, **options)
                if progress and isinstance(request.stream, Iterable):
                    request.stream = _Counted(request.stream, int(request.headers["Content-Length"]), progress)
                response = stack.enter_context(closing(self._send(request)))
                if not response.is_success:
                    raise _problem(response)
                yield response
            except (httpx2.TransportError, httpx2.InvalidURL) as error:
                raise unreachable(self.url, error) from error

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        # Only these are safe to repeat when we can't know whether the first try was applied.
        repeatable = request.method == "GET" or "Idempotency-Key" in request.headers
        for _ in range(self._retries):
            try:
                response = self._http.send(request, stream=True)
            except httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError:
                if not repeatable:
                    raise
                wait = "1"
            else:
                wait = response.headers.get("Retry-After", "")
                if not (repeatable and response.status_code in _BUSY and wait.isdigit()):
                    return response
                response.close()
            time.sleep(min(int(wait), _LONGEST_WAIT))
        return self._http.send(request, stream=True)


@dataclasses.dataclass
class _Counted(httpx2.SyncByteStream):
    chunks: Iterable[bytes]
    total: int
    progress: Progress

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for chunk in self.chunks:
            yield chunk
            sent += len(chunk)
            self.progress(sent, self.total)


def _text(value: str | Box | None) -> str:
    return value if isinstance(value, str) else json.dumps(value and dataclasses.asdict(value))


def _part(upload: Upload, stack: ExitStack) -> tuple[str, IO[bytes] | bytes]:
    if isinstance(upload, bytes):
        return "upload", upload
    path = Path(upload)
    try:
        # A file's name need not be valid UTF-8, but a header must be.
        return path.name.encode(errors="replace").decode(), stack.enter_context(path.open("rb"))
    except OSError as error:
        raise ClientError("unreadable_file", f"Can't read {path}: {error.strerror}.") from error


def _problem(response: httpx2.Response) -> ClientError:
    try:
        problem = json.loads(response.read())
        return ClientError(problem["code"], problem["detail"], response.status_code)
    except ValueError, KeyError, TypeError:
        message = f"{response.url} answered {response.status_code} {response.reason_phrase}, and not as Whatsit does."
        return ClientError("unexpected_reply", f"{message} Check the address and any proxy.", response.status_code)

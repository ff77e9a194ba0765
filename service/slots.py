"""Bounds on what is under way in one replica. Nothing waits for a slot: it is given or refused at once."""

import asyncio
import threading
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from whatsit.service import metrics
from whatsit.service.errors import TooMany, TooSlow, Unavailable


class Slots:
    def __init__(self, kind: str, total: int, each: int) -> None:
        self._kind = kind
        self._total = total
        self._each = each
        self._held: Counter[str] = Counter()
        self._lock = threading.Lock()
        metrics.IN_FLIGHT.labels(kind).set_function(lambda: sum(self._held.copy().values()))

    @contextmanager
    def hold(self, user: str) -> Iterator[None]:
        with self._lock:
            if self._held[user] >= self._each:
                message = f"A user can have {self._each} {self._kind} at once. Try again when one has ended."
                raise TooMany(f"too_many_{self._kind}", message)
            if self._held.total() >= self._total:
                raise Unavailable("overloaded", f"The service has all the {self._kind} it can take. Try again shortly.")
            self._held[user] += 1
        try:
            yield
        finally:
            with self._lock:
                self._held[user] -= 1
                if not self._held[user]:
                    del self._held[user]


class AnonymousSockets:
    """When there are too many the oldest goes. A real client signs in at once, so strangers can't lock it out."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most = most
        self._seconds = seconds
        self._waiting: dict[asyncio.Timeout, None] = {}
        metrics.IN_FLIGHT.labels("anonymous_sockets").set_function(lambda: len(self._waiting))

    @asynccontextmanager
    async def hold(self) -> AsyncIterator[None]:
        if len(self._waiting) >= self._most:
            oldest = next(iter(self._waiting))
            del self._waiting[oldest]
            if not oldest.expired():
                oldest.reschedule(0)
        try:
            async with asyncio.timeout(self._seconds) as deadline:
                self._waiting[deadline] = None
                try:
                    yield
                finally:
                    self._waiting.pop(deadline, None)
        except TimeoutError:
            raise TooSlow("sign_in_timed_out", 'Send {"type": "auth", "token": "..."} as soon as it opens.') from None

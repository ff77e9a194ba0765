"""Where a stream's newest frame waits. The event loop puts frames in, and the thread that is free to look takes one."""

import threading
from dataclasses import dataclass

PAUSE_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class WaitingFrame:
    number: int
    data: bytes
    arrived: float
    dropped: int
    """How many it took the place of."""
    fresh: bool
    """Whether the window is emptied first."""
    top: int
    find: str | None
    place: str | None


class Mailbox:
    """Holds one frame. A reset or a setting applies to the frames that are sent after it, whichever are dropped."""

    def __init__(self) -> None:
        self.top = 5
        self.find: str | None = None
        self.place: str | None = None
        self.waiting: WaitingFrame | None = None
        self._count = 0
        self._last_arrival = -PAUSE_SECONDS
        self._reset = False
        self._lock = threading.Lock()

    def reset(self) -> None:
        self._reset = True

    def put(self, data: bytes, now: float) -> None:
        fresh = self._reset or now - self._last_arrival >= PAUSE_SECONDS
        with self._lock:
            old = self.waiting
            dropped = old.dropped + 1 if old else 0
            fresh = fresh or bool(old and old.fresh)
            self.waiting = WaitingFrame(self._count, data, now, dropped, fresh, self.top, self.find, self.place)
        self._count += 1
        self._last_arrival = now
        self._reset = False

    def take(self) -> WaitingFrame:
        with self._lock:
            frame, self.waiting = self.waiting, None
        assert frame is not None
        return frame

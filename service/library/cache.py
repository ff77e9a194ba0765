"""A thread-safe cache of the users who were served last, bounded in bytes."""

import threading

from cachetools import LRUCache


class UserCache[T]:
    def __init__(self, size: int) -> None:
        self._entries: LRUCache[str, tuple[T, int]] = LRUCache(size, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    @property
    def size(self) -> float:
        return self._entries.currsize

    def get(self, user: str) -> T | None:
        with self._lock:
            entry = self._entries.get(user)
        return entry[0] if entry else None

    def put(self, user: str, value: T, size: int) -> None:
        """One that is larger than the cache is kept alone, since building it for each request would cost as much."""
        with self._lock:
            self._entries[user] = value, min(size, int(self._entries.maxsize))

    def forget(self, user: str) -> None:
        with self._lock:
            self._entries.pop(user, None)

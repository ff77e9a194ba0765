"""A pool of warm threads, and a lock for each key."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakValueDictionary


def warm_pool(name: str, size: int, warm: Callable[[], None]) -> ThreadPoolExecutor:
    """Threads that have all started and run `warm`, so that no first frame is slow."""
    warm()  # Alone first, so that a checkpoint that can't run fails here, with its own error.
    pool = ThreadPoolExecutor(size, name, initializer=warm)
    together = threading.Barrier(size)
    list(pool.map(lambda _: together.wait(60), range(size)))
    return pool


class KeyedLocks:
    """Each key has `holders` turns. Its lock lasts only while some thread wants it."""

    def __init__(self, holders: int = 1) -> None:
        self._holders = holders
        self._locks: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
        self._guard = threading.Lock()

    def __call__(self, key: Hashable) -> AbstractContextManager[Any]:
        with self._guard:
            return self._locks.setdefault(key, threading.Semaphore(self._holders))

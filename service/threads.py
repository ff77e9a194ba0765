"""A lock for each key."""

import threading
from collections.abc import Hashable
from weakref import WeakValueDictionary


class KeyedLocks:
    """A key's lock lasts only while some thread wants it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
        self._guard = threading.Lock()

    def __call__(self, key: Hashable) -> threading.Semaphore:
        with self._guard:
            return self._locks.setdefault(key, threading.Semaphore())

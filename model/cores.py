"""How many cores this process may use, and giving way on them."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from loky import cpu_count

PHOTO_NICENESS, TEACHING_NICENESS = 5, 15
"""Streams go first. Someone is waiting for a photo's answer, even under overload."""

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or an executor's."""


def cores() -> int:
    """Honours affinity and a container's quota, which OpenVINO's own count doesn't."""
    return int(cpu_count())


def background_pool(name: str, size: int, niceness: int = PHOTO_NICENESS) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, name, _give_way, (niceness,))


def _give_way(niceness: int) -> None:
    """Let other threads go first. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, max(niceness, os.getpriority(os.PRIO_PROCESS, thread)))

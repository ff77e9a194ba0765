"""How many cores this process may use, and giving way on them."""

import os
import sys
import threading

from loky import cpu_count

BACKGROUND_NICENESS = 15


def cores() -> int:
    """Honours affinity and a container's quota, which OpenVINO's own count doesn't."""
    return int(cpu_count())


def give_way(niceness: int = BACKGROUND_NICENESS) -> None:
    """Let other threads go first. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, max(niceness, os.getpriority(os.PRIO_PROCESS, thread)))

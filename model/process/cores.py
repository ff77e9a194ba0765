"""How many cores this process may use."""

from collections.abc import Callable, Iterable
from typing import Any

from loky import cpu_count

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or an executor's."""


def cores() -> int:
    """Honours affinity and a container's quota, which OpenVINO's own count doesn't."""
    return int(cpu_count())

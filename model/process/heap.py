"""Keeping glibc's allocator from holding on to what was freed. Other systems' allocators are left alone."""

import ctypes
import platform

M_ARENA_MAX = -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_heaps(count: int) -> None:
    """Threads otherwise get up to eight heaps a core, and what is freed in one is of no use to the others."""
    if _GLIBC:
        _GLIBC.mallopt(M_ARENA_MAX, count)


def give_back() -> None:
    """After work that needed much memory for a moment."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

"""Work done ahead of its consumer."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext


def prefetch[A, B](
    work: Callable[[A], B], items: Iterable[A], ahead: int, pool: Executor | None = None
) -> Generator[B]:
    """`map` on threads, in order. No more than `ahead` results wait in memory, however many items there are."""
    waiting: deque[Future[B]] = deque()
    with nullcontext(pool) if pool else ThreadPoolExecutor(ahead) as threads:
        try:
            for item in items:
                waiting.append(threads.submit(work, item))
                if len(waiting) > ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for unwanted in waiting:
                unwanted.cancel()

"""The one owner of worker threads: which work runs where, how urgently, and whose turn it is."""

import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any

from whatsit.model.process.cores import cores

OWNER: ContextVar[str] = ContextVar("owner", default="")
"""The user that work is done for. A job passes it on to the jobs that it starts."""
PHOTO_NICENESS, TEACHING_NICENESS = 5, 15
"""Streams go first. Someone is waiting for a photo's answer, even under overload."""
MOST_TEACHING_THREADS = 4
MOST_BUILDS = 256


class Lane(Executor):
    """Threads that owners take turns on. One who queues a thousand jobs keeps another waiting for one at most."""

    def __init__(self, name: str, size: int, niceness: int = 0) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size, name, _give_way, (niceness,))
        self._queues: dict[str, deque[tuple[Future[Any], Callable[[], Any]]]] = {}
        self._running: Counter[str] = Counter()
        self._turns: dict[str, int] = {}
        self._turn = 0
        self._lock = threading.Lock()

    def submit[T](self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            self._threads.submit(self._run_next)
            job = partial(copy_context().run, fn, *args, **kwargs)
            self._queues.setdefault(OWNER.get(), deque()).append((future, job))
        return future

    def start(self, warm: Callable[[], object] = lambda: None) -> None:
        """Start every thread now, each with `warm`. One that is started later has its starter's low priority."""
        together = threading.Barrier(self.size)
        list(self.map(lambda _: (together.wait(60), warm()), range(self.size)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            waiting = [future for queue in self._queues.values() for future, _ in queue]
        for future in waiting if cancel_futures else ():
            future.cancel()
        self._threads.shutdown(wait)

    def _run_next(self) -> None:
        with self._lock:
            owner = min(self._queues, key=lambda one: (self._running[one], self._turns.get(one, 0)))
            future, job = self._queues[owner].popleft()
            if not self._queues[owner]:
                del self._queues[owner]
            self._running[owner] += 1
            self._turn = self._turns[owner] = self._turn + 1
        try:
            if future.set_running_or_notify_cancel():
                future.set_result(job())
        except BaseException as error:
            future.set_exception(error)
        finally:
            del future, job  # An error's traceback holds this frame.
            with self._lock:
                self._running[owner] -= 1
                if not self._running[owner] and owner not in self._queues:
                    del self._running[owner], self._turns[owner]


class Scheduler:
    """A job may wait only for jobs of a lane that is listed after its own, so none can wait for ever."""

    def __init__(self, frame_threads: int | None = None, decoders: int | None = None) -> None:
        self.builds = Lane("build", MOST_BUILDS)
        """Loading a user, which is mostly waiting."""
        self.frames = Lane("frame", frame_threads or cores())
        self.photos = Lane("photo", cores(), PHOTO_NICENESS)
        self.lessons = Lane("lesson", max(2, cores() // 2), PHOTO_NICENESS)
        """Learning one object or correction."""
        self.memories = Lane("memory", 2, PHOTO_NICENESS)
        """Putting a user's objects side by side. Each thread costs a compiled copy of the adapter."""
        self.decoding = Lane("decode", decoders or min(4, max(2, cores())))
        """Each thread waits for one decoding process."""
        self.checks = Lane("check", cores())
        """Of streams' tracks."""
        self.photo_parts = Lane("photo-part", cores(), PHOTO_NICENESS)
        self.lesson_parts = Lane("lesson-part", min(cores(), MOST_TEACHING_THREADS), TEACHING_NICENESS)
        self.chores = Lane("chore", 3, TEACHING_NICENESS)

    def warm(self, warm: Callable[[], None]) -> None:
        """So that no first frame is slow."""
        warm()  # Alone first, so that a checkpoint that can't run fails here, with its own error.
        self.frames.start(warm)
        self.checks.start()

    def close(self) -> None:
        """Jobs that have not begun are dropped, and those that have are not waited for."""
        for lane in vars(self).values():
            lane.shutdown(wait=False, cancel_futures=True)


def _give_way(niceness: int) -> None:
    """Let other threads go first. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, max(niceness, os.getpriority(os.PRIO_PROCESS, thread)))

"""Decoding in other processes, since a stuck decoder can't be stopped from a thread.

The process pools on offer either break as a whole when one worker dies, or can't hand back a video frame by frame.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from model.errors import MediaError
from model.picture import Picture

if TYPE_CHECKING:
    from model.media.recording import Recording


class Decoders:
    """Thread-safe. At most `workers` calls decode at once, each for at most `timeout` seconds; others wait."""

    def __init__(self, workers: int, timeout: float) -> None:
        self._workers = workers
        self._timeout = timeout
        self._turns = threading.Semaphore(workers)
        self._lock = threading.Lock()
        self._idle = [_Worker() for _ in range(workers)]
        self._busy: set[_Worker] = set()
        self._closed = False

    def read_recording(self, path: Path) -> "Recording":
        with self._turns, self._lease() as worker:
            return cast("Recording", worker.ask(self._timeout, "read_recording", path.absolute()))

    def read_photo(self, path: Path, side: int) -> Picture:
        with self._turns, self._lease() as worker:
            return cast(Picture, worker.ask(self._timeout, "read_photo", path.absolute(), side))

    def read_frames(self, path: Path, side: int) -> Generator[Picture, None, None]:
        """Holds a process until it is exhausted or closed, but a turn only while it decodes.

        So a slow reader keeps nobody waiting. The timeout is for each batch of a few frames.
        """
        with self._lease() as worker:
            request: tuple[Any, ...] = ("first_frames", path.absolute(), side)
            try:
                while True:
                    with self._turns:
                        frames = worker.ask(self._timeout, *request)
                    if not frames:
                        return
                    yield from frames
                    request = ("more_frames",)
            except GeneratorExit:
                worker.stop()  # It still has the file open.
                raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            for worker in self._busy:
                worker.kill()
        for worker in idle:
            worker.stop()

    @contextmanager
    def _lease(self) -> Iterator["_Worker"]:
        with self._lock:
            if self._closed:
                raise RuntimeError("the decoders are closed")
            worker = self._idle.pop() if self._idle else _Worker()
            if not worker.alive():
                worker.stop()
                worker = _Worker()
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
                if self._closed or len(self._idle) >= self._workers:
                    worker.stop()
                elif worker.alive():
                    self._idle.append(worker)
                else:
                    worker.stop()
                    self._idle.insert(0, _Worker())


class _Worker:
    """One process running `model.media.worker`. It exits when its pipe closes, so it never outlives its parent."""

    def __init__(self) -> None:
        # It reads strangers' files, so it isn't given the service's secrets.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("WHATSIT_")}
        environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "model.media.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            process_group=0,  # Ctrl-C is for the service, which lets uploads finish.
        )

    def ask(self, timeout: float, *request: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        watchdog = threading.Timer(timeout, self.kill)
        watchdog.start()
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.kill()
            self._process.wait()
            if watchdog.finished.wait(0.05):
                message = f"The file took more than {timeout:g} seconds to decode. Send a shorter or smaller one."
                raise MediaError("decoding_timed_out", message) from error
            raise MediaError("decoding_failed", "The decoder stopped on this file. Save it again.") from error
        except BaseException:
            self.stop()  # Its reply would go to the next caller.
            raise
        finally:
            watchdog.cancel()
        if isinstance(reply, Exception):
            raise reply
        return reply

    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:  # Closes the pipes and reaps the process.
            self.kill()

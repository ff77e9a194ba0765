"""Decoding in other processes, since a stuck decoder can't be stopped from a thread.

The process pools on offer either break as a whole when one worker dies, or can't hand back a video frame by frame.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from whatsit.model.errors import MediaError, TooLarge
from whatsit.model.media import messages
from whatsit.model.media.recording import Recording
from whatsit.model.picture import Picture

type Parse[T] = Callable[[Any, list[bytes]], T]
SECRETS = ("WHATSIT_", "AWS_", "REDIS", "HF_TOKEN")
"""How the names of variables begin that a process which reads strangers' files is not given."""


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

    def is_video(self, path: Path) -> bool:
        return self._ask(lambda value, _: bool(value), "is_video", str(path.absolute()))

    def read_recording(self, path: Path) -> Recording:
        return self._ask(_recording, "read_recording", str(path.absolute()))

    def read_photo(self, path: Path, side: int) -> Picture:
        return self._ask(_picture, "read_photo", str(path.absolute()), side)

    def read_frame(self, data: bytes, side: int) -> Picture:
        """A stream's frame."""
        return self._ask(_picture, "read_frame", side, parts=[data])

    def read_frames(self, path: Path, side: int) -> Generator[Picture]:
        """Holds a process until it is exhausted or closed, but a turn only while it decodes.

        So a slow reader keeps nobody waiting. The timeout is for each batch of a few frames.
        """
        with self._lease() as worker:
            request: tuple[Any, ...] = ("first_frames", str(path.absolute()), side)
            try:
                while True:
                    with self._turns:
                        frames = worker.ask(self._timeout, _pictures, request)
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

    def _ask[T](self, parse: Parse[T], *request: Any, parts: Sequence[bytes] = ()) -> T:
        with self._turns, self._lease() as worker:
            return worker.ask(self._timeout, parse, request, parts)

    @contextmanager
    def _lease(self) -> Iterator[_Worker]:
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


def _recording(_: Any, parts: list[bytes]) -> Recording:
    return Recording.from_bytes(parts[0], decode=False)


def _pictures(widths: Any, parts: list[bytes]) -> list[Picture]:
    return [np.frombuffer(bytearray(part), np.uint8).reshape(-1, w, 3) for w, part in zip(widths, parts, strict=True)]


def _picture(widths: Any, parts: list[bytes]) -> Picture:
    return _pictures(widths, parts)[0]


class _Worker:
    """One process running `worker.py`. It exits when its pipe closes, so it never outlives its parent."""

    def __init__(self) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith(SECRETS)}
        environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "whatsit.model.media.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            process_group=0,  # Ctrl-C is for the service, which lets uploads finish.
        )

    def ask[T](self, timeout: float, parse: Parse[T], request: Sequence[Any], parts: Sequence[bytes] = ()) -> T:
        assert self._process.stdin and self._process.stdout
        watchdog = threading.Timer(timeout, self.kill)
        watchdog.start()
        try:
            messages.write(self._process.stdin, request, parts)
            reply, parts = messages.read(self._process.stdout)
            if "value" in reply:
                return parse(reply["value"], parts)
            if "errno" in reply:
                refusal: Exception = OSError(number := int(reply["errno"]), os.strerror(number))
            else:
                too_large, code, message = reply["refusal"]
                refusal = (TooLarge if too_large else MediaError)(str(code), str(message))
        except (OSError, ValueError, TypeError, LookupError, RecursionError) as error:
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
        raise refusal

    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:  # Closes the pipes and reaps the process.
            self.kill()

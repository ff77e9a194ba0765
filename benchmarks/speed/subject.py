"""One checkpoint's server, and each thing that is measured of it."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import cycle
from pathlib import Path
from statistics import mean, median

import psutil
import uvloop

from benchmarks.serving.crowd import storage_of
from benchmarks.speed.inputs import RATE, Inputs
from benchmarks.speed.streams import Paced, in_turn, paced
from tests.servers import Server
from whatsit.model.process.cores import cores
from whatsit.service.library.catalog import CATALOG
from whatsit.service.library.catalog_store import read_catalog
from whatsit.service.store.base import VERSION


class Subject:
    """`scale` shortens every measurement, for checking that the benchmark itself works."""

    def __init__(self, server: Server, inputs: Inputs, scale: float) -> None:
        self._server = server
        self._inputs = inputs
        self._scale = scale
        self._repeats = max(1, round(5 * scale))
        self._taught: set[str] = set()

    def frames_a_second(self, streams: int = 4, real: bool = False) -> float:
        user, frames = (self._filmer, self._inputs.real_frames) if real else (self.user(10), self._inputs.frames)
        delays = uvloop.run(in_turn(self._server, [user] * streams, frames, 3 * self._scale))
        return sum(1 / mean(own) for own in delays)

    def still_and_moving_seconds(self) -> list[float]:
        """For a frame, once a stream has settled."""
        moving = self._inputs.real_frames
        runs = (in_turn(self._server, [self._filmer], frames, 10 * self._scale) for frames in (moving[:1], moving))
        return [mean(delays[len(delays) // 2 :]) for (delays,) in map(uvloop.run, runs)]

    @cached_property
    def _filmer(self) -> str:
        """The user whose things are in the real video."""
        for path in self._inputs.filmed_objects:
            self._server.teach("filmer", path.parent.name, path)
        return "filmer"

    def teaching_seconds(self, video: Path) -> float:
        return median(self._teach("teacher", video) for _ in range(self._repeats))

    @cached_property
    def alone(self) -> Paced:
        return self._paced()

    def beside_teaching(self) -> Paced:
        video = self._inputs.video(RATE)
        self.user(10)
        with _repeated(lambda: self._teach("neighbour", video)):
            return self._paced()

    def frame_seconds(self, *counts: int) -> list[float]:
        """For users with these counts of objects. They take turns, so that a drift in the machine's speed hits all."""
        users = [self.user(count) for count in counts]
        delays: dict[str, list[float]] = {user: [] for user in users}
        for user in users * 2:
            delays[user] += uvloop.run(in_turn(self._server, [user], self._inputs.frames, self._scale))[0]
        return [median(delays[user]) for user in users]

    def last_object_seconds(self, *counts: int) -> list[float]:
        """To teach one more object from a photo and answer a frame, to users who then have these counts."""
        users = [self.user(count) for count in counts]
        for user in users:
            self._server.http.delete(self._address(user, "object 0")).raise_for_status()
        times = [[self._teach(user, self._inputs.objects[0]) for user in users] for _ in range(self._repeats)]
        for user in users:
            self._server.teach(user, "object 0", self._inputs.objects[0])
        return [median(column) for column in zip(*times, strict=True)]

    def warm_start_seconds(self) -> float:
        self._server.stop()
        start = time.perf_counter()
        self._server.start()
        return time.perf_counter() - start

    def crowd_bytes(self, users: int, streams: int) -> int:
        """The peak while `streams` of `users` stream, each with 10 objects, after all of them were served once."""
        names = [f"copy-{number}" for number in range(max(streams, round(users * self._scale)))]
        self._copy(self.user(10), names)
        with self._resident() as samples:
            with ThreadPoolExecutor(cores()) as threads:
                list(threads.map(self._server.recognize, names, cycle(self._inputs.frames)))
            uvloop.run(in_turn(self._server, names[:streams], self._inputs.frames, 3 * self._scale))
        return max(samples)

    def teaching_peak(self, video: Path) -> tuple[float, int]:
        """Seconds, and how far memory rose."""
        self._teach("teacher", self._inputs.objects[0])
        with self._resident() as samples:
            seconds = self._teach("teacher", video)
        return seconds, max(samples) - samples[0]

    def stored_bytes(self, *files: Path) -> int:
        """All that the store holds for a user with one object, taught from these files."""
        user = f"stored-{len(files)}"
        self._server.teach(user, "object", *files)
        return sum(len(value) for _, value in self._fields(user))

    def _paced(self) -> Paced:
        return uvloop.run(paced(self._server, self.user(10), self._inputs.frames, 7 * self._scale))

    def user(self, objects: int) -> str:
        """One who has that many objects."""
        user = f"has-{objects}"
        if user not in self._taught:
            names = [f"object {number}" for number in range(objects)]
            with ThreadPoolExecutor(cores()) as threads:
                list(threads.map(self._server.teach, [user] * objects, names, self._inputs.objects))
            self._taught.add(user)
        return user

    def _teach(self, user: str, path: Path) -> float:
        """From the upload's first byte to the first answer. The object is then deleted."""
        start = time.perf_counter()
        with path.open("rb") as file:
            reply = self._server.http.post(f"/users/{user}/objects", data={"name": "new"}, files={"files": file})
        reply.raise_for_status()
        if not self._server.recognize(user, self._inputs.frames[0])["candidates"]:
            raise RuntimeError("the answer knows no object")
        seconds = time.perf_counter() - start
        self._server.http.delete(f"/users/{user}/objects/{reply.json()['id']}").raise_for_status()
        return seconds

    def _address(self, user: str, name: str) -> str:
        return next(f"/users/{user}/objects/{it['id']}" for it in self._server.objects(user) if it["name"] == name)

    def _copy(self, user: str, names: list[str]) -> None:
        """In the store, since teaching ten thousand objects would take far longer than the rest of the run."""
        fields = self._fields(user)
        with storage_of(self._server) as store:
            for name in names:
                store.commit(name, None, fields, frees=False)

    def _fields(self, user: str) -> list[tuple[str, bytes]]:
        with storage_of(self._server) as store:
            names = [*read_catalog(store, user).fields(), CATALOG, VERSION]
            return [(name, value) for name, value in zip(names, store.read(user, names), strict=True) if value]

    @contextmanager
    def _resident(self) -> Iterator[list[int]]:
        """Samples of the server and its decoders together. Libraries that they share count once for each."""
        assert self._server.process
        server = psutil.Process(self._server.process.pid)
        samples: list[int] = []

        def sample() -> None:
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(process.memory_info().rss for process in (server, *server.children())))
            time.sleep(0.05)

        sample()
        with _repeated(sample):
            yield samples


def help_seconds() -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("whatsit"), "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return median(times)


@contextmanager
def _repeated(work: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            work()

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(repeat)
        try:
            yield
        finally:
            done.set()
        working.result()

"""What one user suffers from a bad neighbour, on `default`, Redis and a folder of frames, under a cap on memory.

python -m benchmarks.serving.neighbour [--seconds 20]

The one user streams 10 frames a second and lists their objects. The neighbour has 1,000 objects and 500 corrections.
"""

import argparse
import json
import resource
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
import psutil
from websockets.exceptions import ConnectionClosed

from benchmarks.data import DATA
from benchmarks.serving.crowd import copy_objects
from benchmarks.speed.inputs import Inputs
from tests.servers import Redis, Server

OBJECTS, CORRECTIONS = 1000, 500
CAP_BYTES = 3_000_000_000
"""Of the server's data. Its decoders inherit it."""
SHUTDOWN_SECONDS = 10
FRAME_SECONDS = 0.1


def suffer(server: Server, frames: list[bytes], seconds: float) -> tuple[float, int]:
    """The 95th percentile of a frame's delay, and the count of failures."""
    delays, failures, end = [], 0, time.monotonic() + seconds
    with server.stream("ann") as stream:
        for number, frame in enumerate(cycle(frames)):
            if (start := time.monotonic()) > end:
                break
            stream.send(frame)
            failures += json.loads(stream.recv(60))["type"] != "answer"
            delays.append(time.monotonic() - start)
            if number % 10 == 0:
                failures += server.http.get("/users/ann/objects").status_code != 200
            time.sleep(max(0, start + FRAME_SECONDS - time.monotonic()))
    return float(np.percentile(delays, 95)), failures


@contextmanager
def meanwhile(*jobs: Callable[[], object]) -> Iterator[None]:
    """Each job is repeated on a thread of its own. One that is under way at the end is left to run."""
    done = threading.Event()

    def repeat(job: Callable[[], object]) -> None:
        while not done.wait(0.01):
            with suppress(httpx2.TransportError, ConnectionClosed, OSError):
                job()

    for job in jobs:
        threading.Thread(target=repeat, args=(job,), daemon=True).start()
    yield
    done.set()


def _stream(server: Server, user: str, frames: list[bytes], patience: float) -> None:
    with server.socket(user, additional_headers={"Authorization": f"Bearer {server.key}"}) as stream:
        stream.recv(patience)
        for frame in frames:
            stream.send(frame)
            stream.recv(60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=20, help="of each row")
    seconds, inputs = parser.parse_args().seconds, Inputs(DATA)
    awkward = [(DATA / "awkward" / name).read_bytes() for name in ("35mp-progressive.jpg", "one-2GB-tile.tif")]
    with TemporaryDirectory() as folder, Redis(Path(folder, "redis"), slowlog_log_slower_than=1000) as redis:
        options = {"redis_url": redis.url, "frames_url": Path(folder, "frames"), "shutdown_seconds": SHUTDOWN_SECONDS}
        with Server(folder, "default", None, **options) as server:
            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
            for number, photo in enumerate(inputs.objects[:10]):
                server.teach("ann", f"object {number}", photo)
            server.post("/users/ann/corrections", inputs.objects[20], field="file").raise_for_status()
            for user in ("learnt", "unlearnt"):
                copy_objects(server, "ann", user, OBJECTS, CORRECTIONS, features=user == "learnt")
            export = server.http.get("/users/learnt/export").content
            streams = partial(_stream, server, "learnt", awkward, 120)
            relearning = partial(_stream, server, "unlearnt", [], 0.5)
            importing = partial(server.post, "/users/importer/import", export, field="file")
            rows: dict[str, list[Callable[[], object]]] = {
                "Nothing": [],
                "Connects, and sends awkward frames on ten streams": [streams] * 10,
                "Is learnt again, and keeps reconnecting": [relearning] * 4,
                "Imports": [importing],
                "All of that at once": [*[streams] * 10, *[relearning] * 4],  # The import is still under way.
            }
            suffer(server, inputs.frames, 2)
            print("| The neighbour | p95, ms | Against nothing | Failures |\n|---|---|---|---|")
            alone = 0.0
            for name, jobs in rows.items():
                with meanwhile(*jobs):
                    p95, failures = suffer(server, inputs.frames, seconds)
                alone = alone or p95
                print(f"| {name} | {1000 * p95:.0f} | {p95 / alone:.2f} x | {failures} |", flush=True)
            resident = psutil.Process(server.process.pid).memory_info().rss
            with meanwhile(*rows["All of that at once"]):
                time.sleep(2)
                start, status = time.monotonic(), server.stop()
            slowest = max((entry["duration"] for entry in redis.client.slowlog_get(1000)), default=0) / 1000
            print(f"\nResident: {resident / 1e6:.0f} MB. Redis's slowest command: {slowest:.0f} ms.")
            print(f"SIGTERM: status {status} after {time.monotonic() - start:.1f} s, of {SHUTDOWN_SECONDS} allowed.")


if __name__ == "__main__":
    main()

"""Overload a server for a long time: 32 streams at 30 frames a second, some read slowly, and uploads all the while.

    python -m benchmarks.serving.soak [--minutes 15] [--checkpoint default] [--redis]

Memory should stay flat, every stream should get the same share, and an answer should be about a recent frame.
"""

import argparse
import asyncio
import io
import itertools
import json
import statistics
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from PIL import Image
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from benchmarks.data import photos, video
from tests.servers import Redis, Server

STREAMS = 32
SLOW_READERS = 4
TAUGHT_USERS = 8
PERIODS = 5


@dataclass
class Tally:
    answers: Counter[int] = field(default_factory=Counter)
    """Of each stream that reads promptly."""
    delays: list[float] = field(default_factory=list)
    uploads: int = 0

    def clear(self) -> None:
        self.answers, self.delays, self.uploads = Counter(), [], 0


def camera_frames(count: int) -> list[bytes]:
    frames = []
    for path in photos()[::3][:count]:
        Image.open(path).resize((1280, 720)).save(file := io.BytesIO(), "JPEG", quality=75)
        frames.append(file.getvalue())
    return frames


async def film(socket: ClientConnection, frames: list[bytes], sent: dict[int, float]) -> None:
    with suppress(ConnectionClosed):
        for number, frame in enumerate(itertools.cycle(frames)):
            sent[number] = time.perf_counter()
            sent.pop(number - 10_000, None)
            await socket.send(frame)
            await asyncio.sleep(sent[number] + 1 / 30 - time.perf_counter())


async def stream(server: Server, index: int, frames: list[bytes], tally: Tally) -> None:
    """A slow reader falls behind until the server's ping ends it, and connects again. Any other ending is a failure."""
    url = f"{server.url.replace('http', 'ws')}/users/user-{index % TAUGHT_USERS}/stream"
    headers, slow = {"Authorization": f"Bearer {server.key}"}, index < SLOW_READERS
    while True:
        async with connect(url, additional_headers=headers, proxy=None, ping_interval=None, close_timeout=1) as socket:
            await socket.recv()
            sent: dict[int, float] = {}
            camera = asyncio.create_task(film(socket, frames[index:] + frames[:index], sent))
            try:
                while True:
                    reply = json.loads(await socket.recv())
                    assert reply["type"] == "answer", reply
                    if slow:
                        await asyncio.sleep(2)
                    else:
                        tally.answers[index] += 1
                        tally.delays.append(time.perf_counter() - sent[reply["frame"]])
            except ConnectionClosed:
                if not slow:
                    raise
            finally:
                camera.cancel()


async def upload(server: Server, tally: Tally) -> None:
    """To users who are streaming, so that their memories are rebuilt too."""
    for number, photo in enumerate(itertools.cycle(photos())):
        user = f"user-{number % TAUGHT_USERS}"
        taught = await asyncio.to_thread(server.teach, user, "passing", video(), photo)
        deleted = await asyncio.to_thread(server.http.delete, f"/users/{user}/objects/{taught['id']}")
        deleted.raise_for_status()
        tally.uploads += 1


def resident_mb(server: Server) -> float:
    process = psutil.Process(server.process.pid)
    return sum(member.memory_info().rss for member in (process, *process.children())) / 1e6


async def soak(server: Server, minutes: float) -> None:
    tally, frames, seconds = Tally(), camera_frames(64), 60 * minutes / PERIODS
    print("| Minute | Resident MB | Answers a second | Least to most served | Delay p50, ms | p95 | Uploads |")
    print("|---|---|---|---|---|---|---|")
    async with asyncio.TaskGroup() as group:
        jobs = [upload(server, tally), *(stream(server, index, frames, tally) for index in range(STREAMS))]
        tasks = [group.create_task(job) for job in jobs]
        await asyncio.sleep(3)
        for period in range(1, PERIODS + 1):
            tally.clear()
            await asyncio.sleep(seconds)
            shares = [tally.answers[index] for index in range(SLOW_READERS, STREAMS)]
            cuts = statistics.quantiles(tally.delays, n=20)
            print(
                f"| {period * seconds / 60:.3g} | {resident_mb(server):.0f} | {sum(shares) / seconds:.0f} "
                f"| {min(shares) / max(shares):.2f} | {cuts[9] * 1e3:.0f} | {cuts[18] * 1e3:.0f} | {tally.uploads} |",
                flush=True,
            )
        for task in tasks:
            task.cancel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--checkpoint", default="default")
    parser.add_argument("--redis", action="store_true")
    parser.add_argument("--users", type=int, default=TAUGHT_USERS, help="how many are stored and have been served")
    arguments, pictures = parser.parse_args(), itertools.cycle(photos())
    with TemporaryDirectory() as folder, ExitStack() as stack:
        url = stack.enter_context(Redis(Path(folder) / "redis")).url if arguments.redis else None
        server = stack.enter_context(Server(folder, arguments.checkpoint, redis_url=url))
        for user in range(max(TAUGHT_USERS, arguments.users)):
            for number in range(10 if user < TAUGHT_USERS else 1):
                server.teach(f"user-{user}", f"object {number}", next(pictures))
        asyncio.run(soak(server, arguments.minutes))


if __name__ == "__main__":
    main()

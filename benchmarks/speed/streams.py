"""Stream clients. They share the machine with the server, so they do as little as they can."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.speed.inputs import RATE
from tests.servers import Server

WARM_UP = 8


@dataclass(frozen=True)
class Paced:
    delays: list[float]  # Seconds, for each frame that was answered.
    dropped: int


async def in_turn(server: Server, users: Sequence[str], frames: list[bytes], seconds: float) -> list[list[float]]:
    """One stream for each of `users`, sending a frame when the last is answered. Returns each stream's delays."""

    async def stream(place: int, user: str) -> list[float]:
        delays = []
        async with _opened(server, user, frames) as socket:
            await everyone.wait()
            end = time.perf_counter() + seconds
            for number in count(place * len(frames) // len(users)):
                if (start := time.perf_counter()) > end:
                    break
                await socket.send(frames[number % len(frames)])
                await _answer(socket)
                delays.append(time.perf_counter() - start)
        return delays

    everyone = asyncio.Barrier(len(users))
    return await asyncio.gather(*(stream(place, user) for place, user in enumerate(users)))


async def paced(server: Server, user: str, frames: list[bytes], seconds: float) -> Paced:
    """Sends at a camera's rate, answered or not."""
    total = round(seconds * RATE)
    sent: list[float] = []

    async def send(socket: ClientConnection) -> None:
        start = time.perf_counter()
        for number in range(total):
            await asyncio.sleep(start + number / RATE - time.perf_counter())
            sent.append(time.perf_counter())
            await socket.send(frames[(WARM_UP + number) % len(frames)])

    delays: list[float] = []
    async with _opened(server, user, frames) as socket, asyncio.TaskGroup() as tasks:
        tasks.create_task(send(socket))
        number = -1
        while number < total - 1:
            number = await _answer(socket) - WARM_UP
            delays.append(time.perf_counter() - sent[number])
    return Paced(delays, total - len(delays))


@asynccontextmanager
async def _opened(server: Server, user: str, frames: list[bytes]) -> AsyncIterator[ClientConnection]:
    url = f"{server.url.replace('http', 'ws')}/users/{user}/stream"
    headers = {"Authorization": f"Bearer {server.key}"}
    async with connect(url, additional_headers=headers, compression=None, proxy=None, open_timeout=60) as socket:
        await socket.recv()
        for frame in frames[:WARM_UP]:
            await socket.send(frame)
            await _answer(socket)
        yield socket


async def _answer(socket: ClientConnection) -> int:
    """The number of the frame that was answered."""
    reply = json.loads(await socket.recv())
    if reply["type"] != "answer" or not reply["candidates"]:
        raise RuntimeError(f"not an answer about any object: {reply}")
    return int(reply["frame"])

"""An open stream. Three tasks share it: one reads messages, one answers frames and one follows the user's changes."""

import asyncio
import time
from concurrent.futures import Executor
from dataclasses import replace
from typing import Annotated

from anyio import to_thread
from fastapi import WebSocket, WebSocketDisconnect
from pydantic import Field, TypeAdapter, ValidationError

from model.errors import MediaError, TooLarge, WhatsitError
from service import metrics
from service.api.mailbox import Frame, Mailbox
from service.api.schemas import Configure, Reset, SignIn, advised, to_json
from service.errors import NotFound, TooSlow
from service.languages import choose
from service.library.access import Access
from service.library.looking import REFRESH_SECONDS, Reply
from service.library.minds import Mind
from service.parts import Parts
from service.settings import MB

Control = Configure | Reset | SignIn
CONTROL: TypeAdapter[Control] = TypeAdapter(Annotated[Control, Field(discriminator="type")])
LONGEST_TEXT = 4096


async def receive(socket: WebSocket) -> bytes | str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    data: bytes | None = message.get("bytes")
    return data if data is not None else message["text"]


async def send(socket: WebSocket, text: str) -> None:
    try:
        await socket.send_text(text)
    except RuntimeError:  # The connection was closed underneath: by a ping that went unanswered, for one.
        raise WebSocketDisconnect(1006) from None


def error_reply(error: WhatsitError, frame: int | None = None) -> Reply:
    return {"type": "error", "frame": frame, "code": error.code, "detail": error.message}


class Stream:
    def __init__(self, socket: WebSocket, parts: Parts, access: Access, mind: Mind) -> None:
        self._socket = socket
        self._parts = parts
        self._access = access
        self._mind = mind
        self._language = choose(socket.headers.get("accept-language", ""))
        self._mailbox = Mailbox()
        self._watcher = parts.looking.watch()
        self._arrived = asyncio.Event()
        self._refreshing = asyncio.Lock()
        self._heard = time.monotonic()

    async def run(self) -> None:
        """Raises whatever ends the stream."""
        await send(self._socket, '{"type":"ready"}')
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in (self._read, self._answer, self._follow):
                    tasks.create_task(job())
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            del self._watcher, self._mind  # The error's traceback keeps this object until the next full collection.

    async def _read(self) -> None:
        while True:
            message = await receive(self._socket)
            self._heard = time.monotonic()
            if isinstance(message, bytes):
                self._mailbox.put(message, self._heard)
                self._arrived.set()
            elif error := await self._obey(message):
                await send(self._socket, to_json(error_reply(error)).decode())

    async def _obey(self, text: str) -> WhatsitError | None:
        try:
            control = CONTROL.validate_json(text[:LONGEST_TEXT])
        except ValidationError as error:
            fault = error.errors()[0]
            where = f"{fault['loc'][-1]}: " if len(fault["loc"]) > 1 else ""
            return WhatsitError("invalid_message", f"{where}{fault['msg']}. Pictures go in binary messages.")
        if isinstance(control, Reset):
            self._mailbox.reset()
        elif isinstance(control, Configure):
            if control.find is not None:
                if control.find not in self._mind.catalog.objects:
                    await self._refresh()  # It may have been taught a moment ago.
                try:
                    self._mind.catalog.object(control.find)
                except NotFound as error:
                    return error
            if "top" in control.model_fields_set:
                self._mailbox.top = control.top
            if "find" in control.model_fields_set:
                self._mailbox.find = control.find
        return None

    async def _answer(self) -> None:
        """A stream has one job in the pool's queue at most, so streams take turns and overload is shared fairly."""
        loop = asyncio.get_running_loop()
        while True:
            while not (waiting := self._mailbox.waiting):
                self._arrived.clear()
                await self._arrived.wait()
            frame, reply = await loop.run_in_executor(self._pool_for(waiting), self._look)
            await send(self._socket, reply)
            metrics.FRAME_SECONDS.observe(time.monotonic() - frame.arrived)
            if frame.dropped:
                metrics.FRAMES_DROPPED.inc(frame.dropped)

    def _look(self) -> tuple[Frame, str]:
        """On a pool's thread. The frame is taken only now, so the wait in the queue doesn't age it."""
        frame = self._mailbox.take()
        if frame.fresh:
            self._reset()
        largest = self._parts.settings.max_frame_mb
        try:
            if len(frame.data) > largest * MB:
                raise TooLarge("frame_too_large", f"A frame can be {largest} MB. Send a smaller JPEG.")
            reply = self._reply(frame)
        except MediaError as error:
            reply = error_reply(error, frame.number)
        return frame, advised(reply | {"dropped": frame.dropped}, self._language).decode()

    def _pool_for(self, frame: Frame) -> Executor:
        return self._parts.looking.pool_for(frame.data)

    def _reset(self) -> None:
        self._watcher.reset()

    def _reply(self, frame: Frame) -> Reply:
        answer = self._parts.looking.frame(self._watcher, self._mind, frame.data, frame.top, frame.find)
        return {"type": "answer", "frame": frame.number, **answer}

    async def _follow(self) -> None:
        idle_seconds = self._parts.settings.idle_seconds
        while time.monotonic() - self._heard < idle_seconds:
            await asyncio.sleep(REFRESH_SECONDS)
            await self._refresh()
        raise TooSlow("idle", f"Nothing was sent for {idle_seconds:g} seconds. Connect again when there are frames.")

    async def _refresh(self) -> None:
        async with self._refreshing:
            self._mind = await to_thread.run_sync(self._parts.minds.get, self._access, self._mind)
            self._access = replace(self._access, life=self._mind.catalog.life)  # They may only now have come to be.

"""An open stream. Three tasks share it: one reads messages, one answers frames and one follows the user's changes."""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from anyio import to_thread
from fastapi import WebSocket, WebSocketDisconnect
from pydantic import Field, TypeAdapter, ValidationError

from whatsit.model.errors import MediaError, TooLarge, WhatsitError
from whatsit.model.events import Events
from whatsit.model.query_image import QueryImage
from whatsit.service import metrics
from whatsit.service.api.mailbox import Mailbox, WaitingFrame
from whatsit.service.api.schemas import Configure, Reset, SignIn, advised, to_json
from whatsit.service.components import Components
from whatsit.service.errors import Invalid, NotFound, Refusal, TooSlow
from whatsit.service.languages import choose
from whatsit.service.library.access import Access
from whatsit.service.library.catalog import Catalog
from whatsit.service.library.names import clean_place
from whatsit.service.library.recognition import Reply, see
from whatsit.service.library.user_loader import REFRESH_SECONDS, LoadedUser
from whatsit.service.settings import MB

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
    def __init__(self, socket: WebSocket, components: Components, access: Access) -> None:
        self._socket = socket
        self._components = components
        self._access = access
        self._loaded = components.loader.blank
        self._ready = asyncio.Event()
        self._language = choose(socket.headers.get("accept-language", ""))
        self._mailbox = Mailbox()
        self._watcher = components.recognition.watch()
        self._events = Events()
        self._present: list[str] = []
        self._diary = components.last_seen.open(access.user)
        self._arrived = asyncio.Event()
        self._refreshing = asyncio.Lock()
        self._heard = time.monotonic()

    async def run(self) -> None:
        """Raises whatever ends the stream."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in (self._read, self._answer, self._follow):
                    tasks.create_task(job())
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            del self._watcher, self._loaded  # The error's traceback keeps this object until the next full collection.
            with suppress(Refusal):
                await self._write_sightings()
            self._components.last_seen.close(self._diary)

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
            try:
                place = clean_place(control.place)
            except Invalid as error:
                return error
            if control.find is not None:
                if control.find not in self._loaded.catalog.objects:
                    await self._refresh()  # It may have been taught a moment ago.
                try:
                    self._loaded.catalog.object(control.find)
                except NotFound as error:
                    return error
            if "top" in control.model_fields_set:
                self._mailbox.top = control.top
            if "find" in control.model_fields_set:
                self._mailbox.find = control.find
            if "place" in control.model_fields_set:
                self._mailbox.place = place
        return None

    async def _answer(self) -> None:
        """A stream has one job waiting at most, so streams take turns and overload is shared fairly."""
        loop, recognition = asyncio.get_running_loop(), self._components.recognition
        await self._ready.wait()
        await send(self._socket, '{"type":"ready"}')
        while True:
            while not self._mailbox.waiting:
                self._arrived.clear()
                await self._arrived.wait()
            frame, reply = await loop.run_in_executor(self._lane(), self._look)
            if reply is None:
                try:
                    query = await loop.run_in_executor(
                        recognition.scheduler.decoding, recognition.other_frame, frame.data
                    )
                    reply = await loop.run_in_executor(self._lane(), self._reply, frame, query)
                except MediaError as error:
                    reply = error_reply(error, frame.number)
            self._diary.note(frame.place, self._present if reply["type"] == "answer" else ())
            await send(self._socket, advised(reply | {"dropped": frame.dropped}, self._language).decode())
            metrics.FRAME_SECONDS.observe(time.monotonic() - frame.arrived)
            if frame.dropped:
                metrics.FRAMES_DROPPED.inc(frame.dropped)

    def _look(self) -> tuple[WaitingFrame, Reply | None]:
        """The frame is taken only now, so the wait for a thread doesn't age it. No reply if it needs a decoder."""
        frame = self._mailbox.take()
        if frame.fresh:
            self._reset()
        largest = self._components.settings.max_frame_mb
        try:
            if len(frame.data) > largest * MB:
                raise TooLarge("frame_too_large", f"A frame can be {largest} MB. Send a smaller JPEG.")
            query = self._components.recognition.ordinary_frame(frame.data)
        except MediaError as error:
            return frame, error_reply(error, frame.number)
        return frame, self._reply(frame, query) if query else None

    def _lane(self) -> Executor:
        return self._components.recognition.scheduler.frames

    def _reset(self) -> None:
        self._watcher.reset()

    def _reply(self, frame: WaitingFrame, query: QueryImage) -> Reply:
        answer, self._present = see(self._watcher, self._events, self._loaded, query, frame.top, frame.find)
        return {"type": "answer", "frame": frame.number, **answer}

    async def _follow(self) -> None:
        idle_seconds = self._components.settings.idle_seconds
        while time.monotonic() - self._heard < idle_seconds:
            if self._diary.take_turn():
                await self._write_sightings()
            if await self._refresh():
                self._ready.set()
                await asyncio.sleep(REFRESH_SECONDS)
        raise TooSlow("idle", f"Nothing was sent for {idle_seconds:g} seconds. Connect again when there are frames.")

    async def _write_sightings(self) -> None:
        if sightings := self._diary.unwritten:
            await to_thread.run_sync(self._components.last_seen.write, self._access, sightings)
            self._diary.written(sightings)

    async def _refresh(self) -> bool:
        """Says whether the user's memory is current. Until it is, the old one serves, under their new catalog."""
        async with self._refreshing:
            catalog, loaded = await to_thread.run_sync(self._poll)
            if loaded and loaded.memory is not self._loaded.memory:
                # Or an idle stream would keep the old memory alive.
                self._watcher = self._components.recognition.watch()
            self._loaded = loaded or replace(self._loaded, catalog=catalog)
            self._access = replace(self._access, life=catalog.life)  # They may only now have come to be.
            return bool(loaded)

    def _poll(self) -> tuple[Catalog, LoadedUser | None]:
        return self._components.loader.poll(self._access, self._loaded.catalog, time.monotonic())

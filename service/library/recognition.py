"""Recognising. Only an ordinary JPEG is decoded in this process: anything else goes to a decoding process."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from whatsit.model.answer import Answer, Reading
from whatsit.model.coach import Coach
from whatsit.model.events import Events
from whatsit.model.media.choice import VIEW_SIDE
from whatsit.model.media.jpeg import is_ordinary
from whatsit.model.media.reading import read_picture
from whatsit.model.media.workers import Decoders
from whatsit.model.picture import Picture, shrink
from whatsit.model.process.prefetch import prefetch
from whatsit.model.query_image import QueryImage
from whatsit.model.recognizer import Recognizer, Watcher
from whatsit.service.library.access import Access
from whatsit.service.library.user_loader import REFRESH_SECONDS, LoadedUser, UserLoader
from whatsit.service.settings import MB

FRAME_BYTES, FRAME_PIXELS = 1 * MB, 4096 * 2304
PHOTO_PIXELS = 16_000_000
"""Of an ordinary JPEG that is decoded here: on a stream, and as a photo."""
AHEAD = 4
"""Frames of a video."""

Reply = dict[str, Any]


class RecognitionService:
    def __init__(self, recognizer: Recognizer, decoders: Decoders, loader: UserLoader) -> None:
        self._recognizer = recognizer
        self._decoders = decoders
        self._loader = loader
        self.scheduler = recognizer.scheduler

    def watch(self) -> Watcher:
        return self._recognizer.watch()

    def coach(self) -> Coach:
        return self._recognizer.coach()

    def ordinary_frame(self, data: bytes) -> QueryImage | None:
        """Decoded on the calling thread, if that is sure to be quick."""
        if len(data) > FRAME_BYTES or not is_ordinary(data, FRAME_PIXELS):
            return None
        read = partial(read_picture, data)
        return QueryImage(read(self._recognizer.preview_side), partial(read, self._recognizer.frame_side))

    def other_frame(self, data: bytes) -> QueryImage:
        """For a thread of the scheduler's `decoding`."""
        whole = self._decoders.read_frame(data, self._recognizer.frame_side)
        factor = max(1, max(whole.shape) // self._recognizer.preview_side)
        return QueryImage(shrink(whole, max(whole.shape) // factor), lambda: whole)

    def is_video(self, path: Path) -> bool:
        return self.scheduler.decoding.submit(self._decoders.is_video, path).result()

    def jpeg(self, loaded: LoadedUser, data: bytes, top: int, find: str | None) -> Reply | None:
        """The usual photo, without the trip to a decoding process. None if it is not one."""

        def look() -> Reply:
            return self._recognize(loaded, read_picture(data, self._recognizer.photo_side), top, find)

        return self.scheduler.photos.submit(look).result() if is_ordinary(data, PHOTO_PIXELS) else None

    def photo(self, loaded: LoadedUser, path: Path, top: int, find: str | None) -> Reply:
        picture = self._decoded(path, self._recognizer.photo_side)
        return self.scheduler.photos.submit(self._recognize, loaded, picture, top, find).result()

    def read(self, path: Path) -> Reading:
        return self.scheduler.photos.submit(self._recognizer.read, self._decoded(path, VIEW_SIDE)).result()

    def video(self, access: Access, loaded: LoadedUser, path: Path, top: int, find: str | None) -> Generator[Reply]:
        watcher, events, checked, lane = self.watch(), Events(), time.monotonic(), self.scheduler.photos
        with closing(self._decoders.read_frames(path, self._recognizer.frame_side)) as frames:
            shots = prefetch(lambda frame: watcher.prepare(frame[1], frame[0]), enumerate(frames), AHEAD, lane)
            for number, query in enumerate(shots):
                if time.monotonic() - checked > REFRESH_SECONDS:
                    loaded, checked = self._loader.get(access), time.monotonic()
                yield {"frame": number} | lane.submit(see, watcher, events, loaded, query, top, find).result()[0]

    def _decoded(self, path: Path, side: int) -> Picture:
        return self.scheduler.decoding.submit(self._decoders.read_photo, path, side).result()

    def _recognize(self, loaded: LoadedUser, picture: Picture, top: int, find: str | None) -> Reply:
        return _named(self._recognizer.recognize(loaded.memory, picture, top=top, find=find), loaded)


def see(
    watcher: Watcher, events: Events, loaded: LoadedUser, query: QueryImage, top: int, find: str | None
) -> tuple[Reply, list[str]]:
    """The reply to a stream's frame, and the ids of all that are present."""
    objects = loaded.catalog.objects
    answer = watcher.see(
        loaded.memory, query, top=top, find=find if find in objects else None
    )  # It may have been deleted.
    present = {id_: objects[id_].name for id_ in answer.present if id_ in objects}
    return _named(answer, loaded) | {"events": events.see(present, objects)}, list(present)


def _named(answer: Answer, loaded: LoadedUser) -> Reply:
    """While a user is being built again, a stream's memory can still hold an object that they have deleted."""
    objects = loaded.catalog.objects
    answer = replace(answer, candidates=tuple(one for one in answer.candidates if one.id in objects))
    best = answer.best
    return {
        "object": objects[best.id].name if best else None,
        "object_id": best.id if best else None,
        "advice": answer.advice,
        "candidates": [{"id": one.id, "name": objects[one.id].name} | vars(one) for one in answer.candidates],
    }

"""Recognising: which thread or process decodes and looks at what, so that nothing holds up a stream."""

import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from model.answer import Answer, Reading
from model.coach import Coach
from model.cores import background_pool, cores
from model.errors import TooLarge
from model.media.choice import VIEW_SIDE
from model.media.limits import FRAME_PIXELS
from model.media.reading import read_picture
from model.media.workers import Decoders
from model.picture import Picture
from model.prefetch import prefetch
from model.recognizer import Recognizer, Watcher
from model.shot import Shot
from service.library.access import Access
from service.library.minds import Mind, Minds
from service.settings import MB, Settings
from service.threads import warm_pool

JPEG = b"\xff\xd8\xff"
LIGHT_FRAME = 1 * MB
AHEAD = 4
"""Frames of a video."""
REFRESH_SECONDS = 0.3
"""How long a stream or video goes on without asking the store whether its user has changed."""

Reply = dict[str, Any]


class Looking:
    def __init__(self, recognizer: Recognizer, decoders: Decoders, minds: Minds, settings: Settings) -> None:
        self._recognizer = recognizer
        self._decoders = decoders
        self._minds = minds
        self._streams = warm_pool("frame", settings.frame_threads or cores(), recognizer.warm)
        self._others = background_pool("photo", cores())

    def watch(self) -> Watcher:
        return self._recognizer.watch()

    def coach(self) -> Coach:
        return self._recognizer.coach()

    def guide(self, coach: Coach, data: bytes) -> Reply:
        """Decode and judge a frame of a recording that is under way, on the calling thread."""
        return vars(coach.see(Shot(read_picture(data, self._recognizer.preview_side, FRAME_PIXELS))))

    @property
    def slow_pool(self) -> ThreadPoolExecutor:
        return self._others

    def pool_for(self, frame: bytes) -> ThreadPoolExecutor:
        """A frame that may be slow to decode waits with the photos, not in front of other streams."""
        return self._streams if frame.startswith(JPEG) and len(frame) <= LIGHT_FRAME else self._others

    def frame(self, watcher: Watcher, mind: Mind, data: bytes, top: int, find: str | None) -> Reply:
        """Decode and look at a stream's frame, on the calling thread."""
        read = partial(read_picture, data, max_pixels=FRAME_PIXELS)
        shot = Shot(read(self._recognizer.preview_side), partial(read, self._recognizer.frame_side))
        return _see(watcher, mind, shot, top, find)

    def jpeg(self, mind: Mind, data: bytes, top: int, find: str | None) -> Reply | None:
        """The usual photo, without the trip to a decoding process. None if it has too many pixels for that."""

        def look() -> Reply:
            return self._recognize(mind, read_picture(data, self._recognizer.photo_side, FRAME_PIXELS), top, find)

        with suppress(TooLarge):
            return self._others.submit(look).result()
        return None

    def photo(self, mind: Mind, path: Path, top: int, find: str | None) -> Reply:
        picture = self._decoders.read_photo(path, self._recognizer.photo_side)
        return self._others.submit(self._recognize, mind, picture, top, find).result()

    def read(self, path: Path) -> Reading:
        return self._others.submit(self._recognizer.read, self._decoders.read_photo(path, VIEW_SIDE)).result()

    def video(self, access: Access, mind: Mind, path: Path, top: int, find: str | None) -> Generator[Reply, None, None]:
        watcher, checked = self.watch(), time.monotonic()
        with closing(self._decoders.read_frames(path, self._recognizer.frame_side)) as frames:
            shots = prefetch(lambda frame: watcher.prepare(frame[1], frame[0]), enumerate(frames), AHEAD, self._others)
            for number, shot in enumerate(shots):
                if time.monotonic() - checked > REFRESH_SECONDS:
                    mind, checked = self._minds.get(access, mind), time.monotonic()
                yield {"frame": number} | self._others.submit(_see, watcher, mind, shot, top, find).result()

    def close(self) -> None:
        self._streams.shutdown(cancel_futures=True)
        self._others.shutdown(cancel_futures=True)

    def _recognize(self, mind: Mind, picture: Picture, top: int, find: str | None) -> Reply:
        return _named(self._recognizer.recognize(mind.memory, picture, top=top, find=find), mind)


def _see(watcher: Watcher, mind: Mind, shot: Shot, top: int, find: str | None) -> Reply:
    find = find if find in mind.catalog.objects else None  # It may have been deleted since it was asked for.
    return _named(watcher.see(mind.memory, shot, top=top, find=find), mind)


def _named(answer: Answer, mind: Mind) -> Reply:
    objects, best = mind.catalog.objects, answer.best
    return {
        "object": objects[best.id].name if best else None,
        "object_id": best.id if best else None,
        "advice": answer.advice,
        "candidates": [{"id": one.id, "name": objects[one.id].name} | vars(one) for one in answer.candidates],
    }

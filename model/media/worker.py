"""The program that a decoder process runs: requests on standard input, replies on standard output."""

import os
import resource
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import cv2

from whatsit.model.errors import MediaError, TooLarge
from whatsit.model.media import limits, messages, reading, video  # noqa: F401 - loaded before the first upload
from whatsit.model.picture import Picture
from whatsit.model.process import heap

NICENESS = 10  # A live stream gets the processor first.
BATCH = 4


Reply = tuple[Any, Sequence[bytes]]


class Requests:
    def __init__(self) -> None:
        self._frames: Iterator[Picture] = iter(())

    def is_video(self, path: str) -> Reply:
        return reading.is_video(Path(path)), ()

    def read_recording(self, path: str) -> Reply:
        return None, [reading.read_recording(Path(path)).to_bytes()]

    def read_photo(self, path: str, side: int) -> Reply:
        return _pictures([reading.read_photo(Path(path), side)])

    def read_frame(self, side: int, data: bytes) -> Reply:
        return _pictures([reading.read_picture(data, side, limits.FRAME_PIXELS)])

    def first_frames(self, path: str, side: int) -> Reply:
        self._frames = reading.read_frames(Path(path), side)
        return self.more_frames()

    def more_frames(self) -> Reply:
        return _pictures(list(islice(self._frames, BATCH)))

    def answer(self, name: str, *arguments: Any) -> Reply:
        """Any other error ends the process, and its traceback goes to the service's log."""
        try:
            value, parts = getattr(self, name)(*arguments)
        except MediaError as error:
            return {"refusal": [isinstance(error, TooLarge), error.code, error.message]}, ()
        except MemoryError:
            message = "The file needs too much memory to decode. Send a smaller one."
            return {"refusal": [True, "decoding_too_large", message]}, ()
        except OSError as error:
            return {"errno": error.errno}, ()
        return {"value": value}, parts


def _pictures(pictures: Sequence[Picture]) -> Reply:
    return [picture.shape[1] for picture in pictures], [picture.tobytes() for picture in pictures]


def main() -> None:
    os.nice(NICENESS)
    with suppress(ValueError):  # A lower cap is in force already.
        resource.setrlimit(resource.RLIMIT_DATA, (limits.DECODER_BYTES, limits.DECODER_BYTES))
    cv2.setNumThreads(1)
    heap.limit_heaps(1)
    warnings.simplefilter("ignore")  # About oddities in users' files.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not land among the replies.
    requests = Requests()
    with suppress(BrokenPipeError):
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            request, parts = messages.read(sys.stdin.buffer)
            reply = requests.answer(*request, *parts)
            messages.write(replies, *reply)
            amid_video = request[0].endswith("_frames") and bool(reply[1])
            del reply, parts
            if not amid_video:
                heap.give_back()


if __name__ == "__main__":
    main()

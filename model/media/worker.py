"""The program that a decoder process runs: pickled requests on standard input, replies on standard output."""

import os
import pickle
import resource
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import cv2

from model import heap
from model.errors import MediaError, TooLarge
from model.media import limits, reading, video  # noqa: F401 - loaded before the first upload
from model.picture import Picture

NICENESS = 10  # A live stream gets the processor first.
BATCH = 4


class Requests:
    def __init__(self) -> None:
        self.read_recording = reading.read_recording
        self.read_photo = reading.read_photo
        self._frames: Iterator[Picture] = iter(())

    def first_frames(self, path: Path, side: int) -> list[Picture]:
        self._frames = reading.read_frames(path, side)
        return self.more_frames()

    def more_frames(self) -> list[Picture]:
        return list(islice(self._frames, BATCH))


def reply_to(request: Callable[..., Any], arguments: list[Any]) -> Any:
    """Any other error ends the process, and its traceback goes to the service's log."""
    try:
        return request(*arguments)
    except (MediaError, OSError) as error:
        return error
    except MemoryError:
        return TooLarge("decoding_too_large", "The file needs too much memory to decode. Send a smaller one.")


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
    with suppress(EOFError, BrokenPipeError):
        while True:
            name, *arguments = pickle.load(sys.stdin.buffer)
            reply = reply_to(getattr(requests, name), arguments)
            pickle.dump(reply, replies)
            replies.flush()
            amid_video = isinstance(reply, list) and bool(reply)
            del reply
            if not amid_video:
                heap.give_back()


if __name__ == "__main__":
    main()

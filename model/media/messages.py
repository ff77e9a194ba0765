"""What passes between the service and a decoder process: JSON and bytes, since the decoder is not trusted."""

import json
from collections.abc import Sequence
from typing import IO, Any

LONGEST_HEADER = 1 << 16
MOST_BYTES = 1 << 27


def write(pipe: IO[bytes], content: Any, parts: Sequence[bytes] = ()) -> None:
    pipe.writelines([json.dumps([content, [len(part) for part in parts]]).encode(), b"\n", *parts])
    pipe.flush()


def read(pipe: IO[bytes]) -> tuple[Any, list[bytes]]:
    """Raises ValueError or TypeError at the pipe's end, and for anything but a whole message."""
    content, sizes = json.loads(pipe.readline(LONGEST_HEADER))
    if min(sizes, default=0) < 0 or sum(sizes) > MOST_BYTES:
        raise ValueError("a message of an impossible size")
    parts = [pipe.read(size) for size in sizes]
    if [len(part) for part in parts] != sizes:
        raise ValueError("a message that was cut short")
    return content, parts

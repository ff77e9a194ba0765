"""What lasts of one uploaded file: a few of its frames, which serve any checkpoint."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from typing import Self

from whatsit.model.errors import MediaError
from whatsit.model.media import jpeg
from whatsit.model.media.choice import VIEW_SIDE, VIEWS, Chosen, Plan, Still, choose_photo
from whatsit.model.media.edges import SIDE
from whatsit.model.media.limits import RECORDING_BYTES
from whatsit.model.media.refusals import blank
from whatsit.model.media.sampler import CLIP_LENGTH, MOST_CLIPS, Sampler, uniform_clips
from whatsit.model.picture import Picture

MAGIC = b"WREC"
VERSION = 2
"""Format 1 has the same layout, and smaller views."""
# Magic, version, width, height, clips, frames a clip, views. Then each JPEG's length, then the JPEGs, views first.
HEADER = struct.Struct("<4sHIIBBB")
VIEW_BYTES, CLIP_BYTES = 1_200_000, 449_000
"""With the header, they make `RECORDING_BYTES`."""


@dataclass(frozen=True)
class Recording:
    width: int  # As displayed.
    height: int
    clips: tuple[tuple[bytes, ...], ...]
    """The sampler's clips before the edge filter, as JPEGs squeezed to 224 x 224. A photo is one clip of one frame."""
    views: tuple[bytes, ...]
    """Whole upright frames as JPEGs: the thumbnail, then the others in order."""

    @classmethod
    def from_frames(cls, frames: Sequence[Picture], seed: int = 0, sampler: Sampler = uniform_clips) -> Self:
        """Reads only the frames that it needs, once each. One frame is a photo. Blank frames are not refused."""
        if len(frames) == 1:
            still = Still(frames[0])
            return cls.from_chosen(choose_photo(still.pixels, still.size))
        plan = Plan(len(frames), seed, sampler=sampler) if len(frames) else None
        chosen = plan and plan.choose((number, Still(frames[number])) for number in sorted(plan.wanted))
        if not chosen:
            raise blank()
        return cls.from_chosen(chosen)

    @classmethod
    def from_chosen(cls, chosen: Chosen) -> Self:
        views = jpeg.encode_within(chosen.views, VIEW_BYTES)
        frames = iter(jpeg.encode_within(list(chain(*chosen.clips)), CLIP_BYTES))
        return cls(*chosen.size, tuple(tuple(islice(frames, len(clip))) for clip in chosen.clips), tuple(views))

    def to_bytes(self) -> bytes:
        frames = list(chain(self.views, *self.clips))
        counts = len(self.clips), len(self.clips[0]), len(self.views)
        lengths = struct.pack(f"<{len(frames)}I", *map(len, frames))
        return b"".join([HEADER.pack(MAGIC, VERSION, self.width, self.height, *counts), lengths, *frames])

    @classmethod
    def from_bytes(cls, data: bytes, *, decode: bool = True) -> Self:
        """Checks everything, since an import can hold any bytes. Unless it is to `decode`, not the pixels."""
        _require(HEADER.size <= len(data) <= RECORDING_BYTES and data.startswith(MAGIC))
        _, version, width, height, clips, length, views = HEADER.unpack_from(data)
        if not 1 <= version <= VERSION:
            raise MediaError(
                "unsupported_recording", f"The recording is in format {version}. Update Whatsit to read it."
            )
        _require(0 < width < 2**31 and 0 < height < 2**31)
        _require(0 < clips <= MOST_CLIPS and 0 < length <= CLIP_LENGTH and 0 < views <= VIEWS)
        lengths = struct.Struct(f"<{views + clips * length}I")
        _require(len(data) >= HEADER.size + lengths.size)
        ends = list(accumulate(lengths.unpack_from(data, HEADER.size), initial=HEADER.size + lengths.size))
        _require(ends[-1] == len(data))
        frames = tuple(data[start:end] for start, end in pairwise(ends))
        _require(all(jpeg.is_bare(frame, VIEW_SIDE if n < views else SIDE) for n, frame in enumerate(frames)))
        _require(not decode or all(jpeg.decode(frame) is not None for frame in frames))
        grouped = tuple(frames[start : start + length] for start in range(views, len(frames), length))
        return cls(width, height, grouped, frames[:views])


def _require(condition: bool) -> None:
    if not condition:
        raise MediaError("damaged_recording", "The kept frames of an example are damaged. Export them again.")

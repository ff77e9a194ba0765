"""Find bad frames before the work starts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
from tqdm import tqdm

from whatsit.model.process.cores import cores
from whatsit.training.data.catalogue import User, Video, all_videos
from whatsit.training.data.loading import decode
from whatsit.training.errors import DataError

_NAMED = 10


def check_frames(users: Sequence[User]) -> None:
    """Decode every frame, at an eighth of its size and in grey: that still reads all of its data."""
    videos = [video for video in all_videos(users) if video.source is None]  # The others were just decoded.
    with ThreadPoolExecutor(cores()) as pool:
        checked = tqdm(pool.map(_faults, videos), "Checking frames", len(videos), leave=False, disable=None)
        faults = [fault for found in checked for fault in found]
    if faults:
        more = [f"So are {len(faults) - _NAMED} more."] if len(faults) > _NAMED else []
        raise DataError("bad_frame", "\n".join(faults[:_NAMED] + more))


def _faults(video: Video) -> list[str]:
    faults = []
    for index in range(len(video)):
        try:
            decode(video.path(index), cv2.IMREAD_REDUCED_GRAYSCALE_8)
        except DataError as error:
            faults.append(error.message)
    return faults

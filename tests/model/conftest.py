import json

import numpy as np
import pytest

from whatsit.model.box import Box
from whatsit.model.example import Example
from whatsit.model.media.reading import read_frames, read_photo, read_recording


@pytest.fixture(scope="session")
def examples(data):
    def read(labelled, name):
        return [Example(read_recording(file)) for file in sorted((data / labelled / "teach" / name).iterdir())]

    return read


@pytest.fixture(scope="session")
def queries(data):
    """The pictures of a set that show exactly these objects, each with its boxes."""

    def read(labelled, *names):
        labels = json.loads((data / labelled / "labels.json").read_text())
        return [
            (read_photo(data / labelled / "query" / file, 1024), {n: box and Box(**box) for n, box in shown.items()})
            for file, shown in labels.items()
            if set(shown) == set(names)
        ]

    return read


@pytest.fixture(scope="session")
def later(drawn):
    return later_frames(drawn)


@pytest.fixture(scope="session")
def real_later(data):
    return later_frames(data)


def later_frames(root):
    return {name: list(read_frames(root / "videos/later" / f"{name}.mp4", 640))[:40] for name in ("box", "cup")}


@pytest.fixture(scope="session")
def wall():
    return np.random.default_rng(0).integers(170, 180, (480, 640, 3), np.uint8)


@pytest.fixture(scope="session")
def features(drawn, default, baseline):
    return video_features(drawn, default, baseline)


@pytest.fixture(scope="session")
def real_features(data, default, baseline):
    return video_features(data, default, baseline)


def video_features(root, *recognizers):
    videos = {name: Example(read_recording(root / "videos/teach" / name / "0.mp4")) for name in ("box", "cup")}
    return {one: {name: one.learn([video]).features for name, video in videos.items()} for one in recognizers}


@pytest.fixture(params=["baseline", "default"])
def recognizer(request):
    return request.getfixturevalue(request.param)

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
def later(data):
    return {name: list(read_frames(data / "videos/later" / f"{name}.mp4", 640))[:40] for name in ("box", "cup")}


@pytest.fixture(scope="session")
def wall():
    return np.random.default_rng(0).integers(170, 180, (480, 640, 3), np.uint8)


@pytest.fixture(scope="session")
def features(examples, default, baseline):
    return {
        recognizer: {name: recognizer.learn(examples("videos", name)).features for name in ("box", "cup")}
        for recognizer in (default, baseline)
    }


@pytest.fixture(params=["baseline", "default"])
def recognizer(request):
    return request.getfixturevalue(request.param)

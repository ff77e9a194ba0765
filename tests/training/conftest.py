import shutil

import pytest

from whatsit.training.generate.build import Shape, build_set

OBJECTS = ["anjou", "asparagus", "aubergine", "avocado", "banana", "carrots", "ginger", "kiwi", "lemon", "lime"]


@pytest.fixture(scope="session")
def photos(data, tmp_path_factory):
    """Plain folders: ten objects with four photos each."""
    root = tmp_path_factory.mktemp("photos")
    for name in OBJECTS:
        (root / name).mkdir()
        for file in ("a00.jpg", "a01.jpg", "b00.jpg", "b01.jpg"):
            shutil.copyfile(data / "produce" / name / file, root / name / file)
    return root


@pytest.fixture(scope="session")
def orbit(photos, tmp_path_factory):
    """A generated set in ORBIT's layout, with 5, 2 and 3 objects in its splits. Copy it before changing it."""
    root = tmp_path_factory.mktemp("orbit")
    build_set([photos], root, Shape(size=64, frames=20, clean_videos=2, clutter_videos=2, test_share=0.3))
    return root


@pytest.fixture(scope="session")
def tiny():
    """Recipe overrides that make an episode take a moment."""
    return [
        "model.input_size=32",
        "model.clip_length=2",
        "sampling.clips=1",
        "sampling.support_videos=1",
        "sampling.query_videos=1",
        "learning.gradient_clips=2",
        "schedule.precision=fp32",
        "schedule.episodes_per_update=2",
        "schedule.validation_episodes=2",
    ]

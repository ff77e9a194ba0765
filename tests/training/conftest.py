import pytest

from whatsit.training.generate.build import Shape, build_set


@pytest.fixture(scope="session")
def photos(drawn):
    """Plain folders: ten objects with four photos each."""
    return drawn / "toys"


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

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.servers"]


@pytest.fixture(scope="session")
def data():
    """Real pictures and videos, which lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the test data is not in {folder}")
    return folder


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    from tests.drawn import draw_all

    return draw_all(tmp_path_factory.mktemp("drawn"))


@pytest.fixture(scope="session")
def baseline():
    from whatsit.model.recognizer import Recognizer

    return Recognizer("baseline")


@pytest.fixture(scope="session")
def default():
    from whatsit.model.recognizer import Recognizer

    return Recognizer("default")

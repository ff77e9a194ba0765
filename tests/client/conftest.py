import os
import subprocess
import sys
from pathlib import Path

import pytest

from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_frames
from whatsit.service.client import Client


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url, server.key) as client:
        yield client


@pytest.fixture
def me(client, user):
    return client.user(user)


@pytest.fixture(scope="session")
def stills(drawn, tmp_path_factory):
    """A photo of the cup and one of the box."""
    folder = tmp_path_factory.mktemp("stills")
    for name in ("cup", "box"):
        (folder / f"{name}.jpg").write_bytes(jpeg.encode(next(read_frames(drawn / f"videos/later/{name}.mp4", 640))))
    return {name: folder / f"{name}.jpg" for name in ("cup", "box")}


@pytest.fixture(scope="session")
def owner(client, stills):
    """A user with both objects, whom no test changes."""
    owner = client.user("client-owner")
    for name, photo in stills.items():
        owner.teach(name, photo)
    return owner


@pytest.fixture
def shell(server, tmp_path):
    """Runs a program in an empty folder, on the machine of the server."""

    def shell(*command, status=0):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = {**server.env, "PATH": path}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    return shell

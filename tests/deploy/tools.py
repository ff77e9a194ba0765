import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def program(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def compose(*overlays, **env):
    """The configuration as Compose resolves it, which needs no Docker engine."""
    files = ["docker-compose.yml", *(f"docker/compose.{overlay}.yml" for overlay in overlays)]
    command = [program("docker-compose"), "--env-file", os.devnull, *(x for file in files for x in ("-f", file))]
    result = subprocess.run(
        [*command, "config", "--format", "json"], cwd=ROOT, env=env, capture_output=True, text=True, check=False
    )
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def redis_options(command):
    assert command[0] == "redis-server"
    return {name.removeprefix("--"): value for name, value in zip(command[1::2], command[2::2], strict=True)}

"""The small install, which the CPU image is: a wheel with no torch, that starts from the hub's weights alone."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest

import whatsit
from tests.deploy.tools import ROOT

# Runs first in every Python process.
WITHOUT_TORCH = "import sys; sys.modules.update(dict.fromkeys(['torch', 'torchvision', 'timm', 'tensorboard']))"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a program that has the wheel, and a `model` and a `service` of its own."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with ZipFile(next(folder.glob("*.whl"))) as wheel:
        assert {name.partition("/")[0] for name in wheel.namelist()} == {
            "whatsit",
            f"whatsit-{whatsit.__version__}.dist-info",
        }
        wheel.extractall(folder)
    (folder / "sitecustomize.py").write_text(WITHOUT_TORCH)
    for name in ("model", "service", "training"):
        (folder / f"{name}.py").write_text("raise ImportError('not ours')")
    return {"PYTHONPATH": str(folder)}


def run(installed, *arguments):
    return subprocess.run([sys.executable, *arguments], env=os.environ | installed, capture_output=True, text=True)


def test_serving_needs_no_torch():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not {re.split(r"[<>=]", line)[0] for line in needed} & {"torch", "torchvision", "timm", "tensorboard"}


def test_it_is_one_typed_package_with_its_two_classes_at_hand(installed):
    code = "import whatsit; print(whatsit.Client.__name__, whatsit.Recognizer.__name__, *whatsit.__path__)"
    assert run(installed, "-c", code).stdout == f"Client Recognizer {installed['PYTHONPATH']}/whatsit\n"
    assert Path(installed["PYTHONPATH"], "whatsit/py.typed").exists()
    assert run(installed, "-m", "whatsit", "--version").stdout == f"whatsit {whatsit.__version__}\n"


def test_training_says_what_to_install(installed, tmp_path):
    result = run(installed, "-m", "whatsit.training", "--data", tmp_path, "--recipe", "paper", "--out", tmp_path / "a")
    assert result.returncode == 1 and "'.[train]'" in result.stderr and "Traceback" not in result.stderr


def test_the_images_models_serve_with_no_hub_and_pass_the_health_check(installed, tmp_path, serve, data, drawn):
    (tmp_path / "checkpoints").mkdir()
    trained = shutil.copy(data.parent / "released/0.2.0/trained.safetensors", tmp_path / "checkpoints")
    prepared = run(installed, ROOT / "docker/prepare.py", tmp_path / "checkpoints", tmp_path / "models")
    assert prepared.returncode == 0, prepared.stderr
    env = installed | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "no-hub")}
    server = serve(trained, env=env, cache_dir=tmp_path / "models")
    server.teach("ada", "cup", drawn / "videos/teach/cup/0.mp4")
    assert server.recognize("ada", drawn / "desk.jpg")["candidates"][0]["name"] == "cup"
    assert server.http.get("/words", headers={"Accept-Language": "de"}).json()["language"] == "de"

    check = json.loads(re.search(r"HEALTHCHECK.*?CMD (\[.*?\])\n", (ROOT / "docker/Dockerfile").read_text(), re.S)[1])
    command = [sys.executable, *check[1:]]
    assert subprocess.run(command, env=server.env, check=False).returncode == 0
    server.kill()
    assert subprocess.run(command, env=server.env, check=False).returncode != 0

"""What the CPU image relies on: that a converted model serves with no torch and no hub."""

import json
import re
import runpy
import subprocess
import sys

from model.recognizer import Recognizer
from tests.deploy.tools import ROOT

LEFT_OUT = runpy.run_path(ROOT / "docker/requirements.py")["NOT_FOR_SERVING"]


def requirements(which):
    return subprocess.check_output([sys.executable, "docker/requirements.py", which], cwd=ROOT, text=True).splitlines()


def test_serving_leaves_out_torch_and_what_needs_it():
    assert {re.split(r"[<>=]", line)[0] for line in set(requirements("all")) - set(requirements("serving"))} >= {
        "torch",
        "torchvision",
        "timm",
    }
    assert any(line.startswith("openvino") for line in requirements("serving"))


def test_a_converted_model_serves_without_them_and_passes_the_health_check(tmp_path, serve, data):
    Recognizer("default", device="cpu")
    for name in LEFT_OUT:
        (tmp_path / f"{name}.py").write_text("raise ImportError('not in the image')")
    env = {"PYTHONPATH": str(tmp_path), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "no-hub")}
    server = serve("default", env=env, device="cpu")
    server.teach("ada", "cup", data / "videos/teach/cup/0.mp4")
    assert server.recognize("ada", data / "things/query/000.jpg")["candidates"][0]["name"] == "cup"

    check = json.loads(re.search(r"HEALTHCHECK.*?CMD (\[.*?\])\n", (ROOT / "docker/Dockerfile").read_text(), re.S)[1])
    command = [sys.executable, *check[1:]]
    assert subprocess.run(command, env=server.env, check=False).returncode == 0
    server.kill()
    assert subprocess.run(command, env=server.env, check=False).returncode != 0

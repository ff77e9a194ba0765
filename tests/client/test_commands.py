"""`whatsit teach`, `recognize` and `demo`, and the examples in the docs, as a user runs them."""

import argparse
import json
import re
import shutil
import sys
from pathlib import Path

import av
import cv2
import pytest
from PIL import Image

from whatsit.model.errors import WhatsitError
from whatsit.service.commands import recognize

MANUAL = (Path(__file__).parents[2] / "docs/client.md").read_text()


def example(language):
    (code,) = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return code


@pytest.fixture
def files(drawn, stills, tmp_path):
    """The files that the docs speak of."""
    (tmp_path / "photos").mkdir()
    shutil.copy(drawn / "videos/teach/cup/0.mp4", tmp_path / "cup.mp4")
    shutil.copy(drawn / "videos/later/cup.mp4", tmp_path / "sweep.mp4")
    shutil.copy(stills["cup"], tmp_path / "table.jpg")
    shutil.copy(stills["cup"], tmp_path / "photos/one.jpg")
    return tmp_path


def test_the_shell_example(shell, files, user):
    lines = shell("sh", "-ec", example("sh").replace(" me ", f" {user} ")).stdout.splitlines()
    assert [line for line in lines if line.startswith("Learnt")][1].startswith('Learnt "my cup" from 2 examples.')
    assert re.match(r"my cup \(\d+%\)", lines[-84])
    assert [(one["frame"], one["object"]) for one in map(json.loads, lines[-83:])] == [(n, "my cup") for n in range(83)]
    assert Image.open(files / "found.jpg").size == (640, 480)
    with av.open(files / "found.mp4") as video:
        assert video.duration / 1e6 == pytest.approx(83 / 30, abs=0.05)
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 83
    assert all(cv2.inRange(frame, (235, 180, 30), (255, 220, 90)).sum() / 255 > 500 for frame in frames)  # The tag.


def test_the_python_example(shell, files, user):
    lines = shell(sys.executable, "-c", example("python").replace('"ann"', repr(user))).stdout.splitlines()
    assert lines[1].startswith("my cup ") and lines[2:] == ["0 my cup", "None"]


def test_a_folder_as_people_keep_it(shell, me, stills, tmp_path):
    for name in ("IMG 1.JPG", "deeper/κούπα.jpeg", "no-ending", ".hidden/a.jpg", "._IMG 1.JPG"):
        (tmp_path / "cup" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(stills["cup"], tmp_path / "cup" / name)
    (tmp_path / "cup/IMG 1.AAE").write_text("edits")
    done = shell("whatsit", "teach", me.id, "Κούπα", "cup", "cup/no-ending", "--json")
    assert len(json.loads(done.stdout)["examples"]) == 3 and "IMG 1.AAE" in done.stderr

    assert "--add" in shell("whatsit", "teach", me.id, "ΚΟΎΠΑ", "cup", status=1).stderr
    shell("whatsit", "teach", me.id, "ΚΟΎΠΑ", "cup/no-ending", "--add", "--box", "0.4,0.3,0.3,0.5")
    assert [len(one.examples) for one in me.objects()] == [4]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("teach {} x missing.mp4", "no file or folder missing.mp4"),
        ("teach {} x table.jpg cup.mp4 --box 0,0,1,1", "one photo"),
        ("recognize {} missing.jpg", "no file missing.jpg"),
        ("recognize {} table.jpg --draw ./table.jpg", "overwrite"),
        ("recognize {} table.jpg --draw out.mp4", ".jpg or .png"),
        ("recognize {} sweep.mp4 --draw out.jpg", ".mp4"),
        ("recognize {} notes.txt", "notes.txt: The file is not a video or picture"),
    ],
)
def test_mistakes_are_explained(shell, files, owner, arguments, cause):
    (files / "notes.txt").write_text("Buy milk.")
    assert cause in shell("whatsit", *arguments.format(owner.id).split(), status=1).stderr
    assert not list(files.glob("out.*"))


def test_a_video_is_told_only_when_the_answer_changes(shell, files, owner):
    assert re.fullmatch(
        r"  0\.0 s  cup \(\d+%\), in view\.\n", shell("whatsit", "recognize", owner.id, "sweep.mp4").stdout
    )


def test_a_camera_is_watched_until_it_stops(server, owner, drawn, tmp_path, monkeypatch, capsys):
    capture, opened = cv2.VideoCapture, []
    monkeypatch.setattr(cv2, "VideoCapture", lambda n: opened.append(n) or capture(drawn / "videos/later/cup.mp4"))
    monkeypatch.setenv("WHATSIT_API_KEY", server.key)
    args = argparse.Namespace(user=owner.id, source="2", json=True, draw=tmp_path / "a.mkv", top=5, url=server.url)
    with pytest.raises(WhatsitError, match="Camera 2 stopped"):
        recognize.run(args)
    assert opened == [2]
    assert [json.loads(line)["object"] for line in capsys.readouterr().out.splitlines()] == ["cup"] * 83
    with av.open(args.draw) as video:
        assert next(video.decode(video=0)).width == 640


def test_the_demo_finds_both_things_and_then_none(shell, tmp_path):
    lines = shell("whatsit", "demo").stdout.splitlines()
    assert [path.name for path in tmp_path.iterdir()] == ["whatsit-demo.jpg"]
    assert Image.open(tmp_path / "whatsit-demo.jpg").width > 1000
    found = dict(re.findall(r"(my \w+) \(\d+%\), ([a-z, ]+)", lines[3]))
    assert found == {"my keys": "left, low", "my mug": "right, high"}
    assert lines[4] == "The same desk without them: none of your things."

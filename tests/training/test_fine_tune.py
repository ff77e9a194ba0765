import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.example import Example
from whatsit.model.media.reading import read_photo, read_recording
from whatsit.model.recognizer import Recognizer
from whatsit.training.data.catalogue import Thing, Video
from whatsit.training.data.layout import DataSet
from whatsit.training.errors import DataError, RecipeError
from whatsit.training.fine_tune.calibrate import held_out_set
from whatsit.training.fine_tune.takes import MOST_FRAMES, takes_of
from whatsit.training.head.learner import HeadLearner
from whatsit.training.machine import Machine
from whatsit.training.run import train


def test_one_command_fine_tunes_and_calibrates_a_checkpoint_that_serves(photos, tmp_path):
    out, shipped = tmp_path / "mine.safetensors", Checkpoint.load("default")
    command = ["--data", photos, "--recipe", "fine-tune", "--episodes", "4", "--out", out]
    command += ["--set", "schedule.validation_episodes=0"]  # So that the trained weights are the ones kept.
    program = Path(sys.executable).with_name("whatsit-train")
    said = subprocess.run([program, *command], check=True, timeout=600, stdout=subprocess.PIPE, text=True).stdout
    assert "Calibrated on 2 held-out objects" in said
    mine = Checkpoint.load(out)
    assert mine.description.training["start"] == shipped.digest()
    before, after = (one.tensors["look.fine.weight"].astype(float).ravel() for one in (shipped, mine))
    assert 0.99 < np.corrcoef(before, after)[0, 1] < 1 - 1e-6
    recognizer, (first, *_, last) = Recognizer(mine, cache_dir=tmp_path), sorted((photos / "toy-0").iterdir())
    memory = recognizer.remember({"toy": recognizer.learn([Example(read_recording(first))]).features})
    assert recognizer.recognize(memory, read_photo(last, 1024)).best.id == "toy"
    assert recognizer.recognize(memory, read_photo(photos / "toy-1" / "0.jpg", 1024)).best is None


def test_it_starts_from_the_very_head_that_it_was_given():
    torch.manual_seed(0)
    shipped = Checkpoint.load("default")
    again = HeadLearner.resuming(shipped, torch.randn(50, 2544) + 1, Machine(torch.device("cpu")), 8).export()
    assert again.tensors.keys() == shipped.tensors.keys()
    for name, tensor in shipped.tensors.items():
        assert np.abs(again.tensors[name] - tensor).max() <= 0.01 * np.abs(tensor).max(), name


def test_an_objects_only_video_teaches_and_tests_with_a_gap_between():
    video = Video.unlabelled("v", Path("v"), np.arange(300) + 1, Path("v.mp4"))
    first, second = ([int(path.stem[2:]) for path in take.frames] for take in takes_of(Thing("cup", (video,))))
    assert len(first) + len(second) == MOST_FRAMES and max(first) <= 100 and min(second) > 200


def test_orbits_clutter_needs_a_box_and_counts_no_neighbour_as_a_false_alarm(orbit, tmp_path):
    (user,) = DataSet(orbit, tmp_path, 64).read("test")
    user.things[0].clutter[0].boxes[:] = np.nan
    takes = [takes_of(thing) for thing in user.things]
    assert [len(own) for own in takes] == [3, 4, 4]
    held_out = held_out_set([takes[:2], takes[2:]], 10, 1000)
    assert all("/clean/" in str(path) for paths in held_out.teach.values() for path in paths)
    for path, shown in held_out.queries.items():
        ((name, box),) = shown.items()
        assert "/clutter/" in str(path) and box
        assert held_out.unjudged[path] == {"0": {"1"}, "1": {"0"}, "2": set()}[name]


def test_too_few_objects_and_a_start_without_a_head_are_refused(photos, tmp_path):
    for name in ("toy-0", "toy-1", "toy-2"):
        shutil.copytree(photos / name, tmp_path / "few" / name)
    with pytest.raises(DataError, match="at least ten objects"):
        train(tmp_path / "few", "fine-tune", tmp_path / "out.safetensors")
    with pytest.raises(RecipeError, match="no head to fine-tune"):
        train(photos, "fine-tune", tmp_path / "out.safetensors", ["start=baseline"])

"""`whatsit-train` on the real backbone, at a tiny size."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from whatsit.model.checkpoint import Checkpoint
from whatsit.training import cli

ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def arguments(orbit, tiny):
    def make(out, *overrides, recipe="paper", episodes=2, data=orbit):
        sets = [part for override in (*tiny, *overrides) for part in ("--set", override)]
        given = ["--data", data, "--recipe", recipe, "--episodes", episodes, "--out", out, "--device", "cpu", *sets]
        return [str(part) for part in given]

    return make


@pytest.fixture
def trained(arguments, tmp_path):
    def train(*overrides, **options):
        cli.train(arguments(tmp_path / "new" / "model", *overrides, **options))
        return Checkpoint.load(tmp_path / "new" / "model")

    return train


@pytest.fixture(scope="module")
def long_run(arguments):
    """Its last update has one episode, so that one of two processes sits it out."""
    return lambda out: arguments(out, "schedule.save_every=4", "schedule.validate_every=99", episodes=13)


@pytest.fixture(scope="module")
def uninterrupted(long_run, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain") / "model"
    subprocess.run([sys.executable, "-m", "whatsit.training", *long_run(out)], env=ONE_THREAD, check=True)
    return Checkpoint.load(out)


def distance(one, other):
    return sum(float(np.abs(one.tensors[name] - other.tensors[name]).sum()) for name in one.tensors)


def test_a_killed_run_resumes_to_the_very_same_weights(long_run, uninterrupted, tmp_path):
    command = [sys.executable, "-m", "whatsit.training", *long_run(tmp_path / "model")]
    with subprocess.Popen(command, env=ONE_THREAD) as process:
        while not (tmp_path / "model.run" / "state.pt").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "model").exists()
    resumed = subprocess.run(command, env=ONE_THREAD, check=True, capture_output=True, text=True)
    assert "Resuming after episode" in resumed.stdout
    assert "13/13" in resumed.stderr
    assert Checkpoint.load(tmp_path / "model").description == uninterrupted.description
    assert Checkpoint.load(tmp_path / "model").digest() == uninterrupted.digest()


def test_two_processes_train_what_one_does(long_run, uninterrupted, trained, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    loopback = {**ONE_THREAD, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [*torchrun, "-m", "whatsit.training", *long_run(tmp_path / "model")], env=loopback, check=True, timeout=900
    )
    shared = Checkpoint.load(tmp_path / "model")
    assert distance(shared, uninterrupted) < 0.01 * distance(trained(episodes=12), uninterrupted)
    assert shared.description.training["validation"] == uninterrupted.description.training["validation"]


def test_the_paper_recipe_trains_the_backbone_slower_than_feat_and_no_statistics(trained):
    start, moved = trained("schedule.learning_rate=1e-30"), trained()

    def step(name):
        return np.abs(moved.tensors[name] - start.tensors[name]).max()

    assert step("adapter.value.weight") == pytest.approx(1e-4, rel=0.05)
    assert step("encoder.backbone.bn1.weight") == pytest.approx(1e-5, rel=0.1)
    assert step("encoder.backbone.bn1.running_mean") == 0
    assert sum(tensor.size for tensor in moved.part("adapter").values()) == 6_557_440


def test_each_setting_changes_what_is_learnt(trained):
    changes = [
        "seed=0",
        "seed=1",
        "sampling.subsample=1",
        "sampling.support=clean",
        'sampling.augment=[{name="RandomVerticalFlip", p=1}]',
        "learning.mask=support",
        "learning.mask=query",
        "learning.detection_weight=0.05",
        "schedule.precision=bf16",
    ]
    short = ["schedule.validation_episodes=0", "schedule.episodes_per_update=1"]
    digests = [trained(*short, change, recipe="flite/protonet-clutter-plain").digest() for change in changes]
    assert len(set(digests)) == len(changes)
    assert trained(*short, recipe="flite/protonet-clutter-plain").digest() == digests[0]


def test_plain_folders_of_photos_train(trained, photos, capsys):
    assert trained(data=photos, episodes=1).description.training["episode"] == 1
    assert "Training on 8 objects, validating on 2." in capsys.readouterr().out


def test_data_that_cannot_serve_the_recipe_is_refused(trained, photos, tmp_path):
    with pytest.raises(SystemExit, match="needs boxes"):
        trained(data=photos, recipe="flite/protonet-clutter-query-masked")
    for name in ("toy-0", "toy-1"):
        (tmp_path / "single" / name).mkdir(parents=True)
        shutil.copy(photos / name / "0.jpg", tmp_path / "single" / name)
    with pytest.raises(SystemExit, match="support and query never share"):
        trained(data=tmp_path / "single")


def test_a_bad_frame_is_named_before_training(trained, orbit, tmp_path):
    shutil.copytree(orbit, tmp_path / "set")
    bad = max((tmp_path / "set" / "validation").rglob("*.jpg"))
    bad.write_bytes(bad.read_bytes()[:700])
    with pytest.raises(SystemExit, match=f"{bad.name} is damaged"):
        trained(data=tmp_path / "set")

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.example import Example
from whatsit.model.media.reading import read_frames, read_recording
from whatsit.model.recognizer import Recognizer
from whatsit.model.similarity import unit
from whatsit.training.head.frozen import projection
from whatsit.training.head.learner import FINE, HeadLearner
from whatsit.training.head.start import discriminant
from whatsit.training.machine import Machine


def test_the_default_recipe_trains_a_checkpoint_that_serves(drawn, tmp_path):
    out = tmp_path / "head.safetensors"
    command = ["--data", drawn / "toys", "--recipe", "default", "--episodes", "4", "--out", out]
    subprocess.run([Path(sys.executable).with_name("whatsit-train"), *command], check=True, timeout=600)
    assert Checkpoint.load(out).digest() != Checkpoint.load("default").digest()
    recognizer = Recognizer(str(out), cache_dir=tmp_path)
    files = {name: drawn / "videos/teach" / name / "0.mp4" for name in ("box", "cup")}
    memory = recognizer.remember({n: recognizer.learn([Example(read_recording(f))]).features for n, f in files.items()})
    assert (
        recognizer.recognize(memory, next(read_frames(drawn / "videos/later/cup.mp4", 640))).candidates[0].id == "cup"
    )


def test_feat_starts_as_the_identity_and_the_export_is_the_trained_projection():
    torch.manual_seed(0)
    start = discriminant(torch.randn(30, 1, 2544) + 0.3 * torch.randn(30, 4, 2544) + 2, 16)
    description = Checkpoint.load("default").description
    learner = HeadLearner(description, start, start, Machine(torch.device("cpu")), 8).eval()
    taps = torch.randn(5, 2544)
    features = (taps - start.mean) @ learner.look.matrix()
    assert torch.allclose(unit(learner.adapter(4 * unit(features))), unit(features), atol=1e-4)
    fine, coarse = taps[:, None, None, :FINE].expand(5, 2, 2, -1), taps[:, None, None, FINE:]
    assert torch.allclose(learner.look.projection()(fine, coarse)[:, 0, 0], features, atol=1e-3)


def test_the_verifiers_projection_damps_what_changes_between_views():
    draw = np.random.default_rng(0)
    features = draw.normal(size=(200, 1, 8)) + draw.normal(size=(200, 3, 8)) * [4, *[0.3] * 7] + 5
    weight, bias = projection(features, 8)
    assert np.abs((features @ weight.T + bias).mean((0, 1))).max() < 1e-6
    gains = np.linalg.norm(weight, axis=0)
    assert gains[0] < 0.4 * gains[1:].min()

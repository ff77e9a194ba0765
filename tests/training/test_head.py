import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from model.checkpoint import Checkpoint
from model.example import Example
from model.media.reading import read_photo, read_recording
from model.recognizer import Recognizer
from model.regions.calibrator import Calibrator
from model.regions.evidence import EVIDENCE
from model.similarity import unit
from training.head import fitting
from training.head.fitting import FALSE_ALARMS, fit
from training.head.learner import FINE, HeadLearner
from training.head.start import discriminant
from training.head.trials import Trial, figures
from training.machine import Machine


def test_the_default_recipe_trains_a_checkpoint_that_serves(data, tmp_path):
    out = tmp_path / "head.safetensors"
    command = ["--data", data / "things/teach", "--recipe", "default", "--episodes", "4", "--out", out]
    subprocess.run([Path(sys.executable).with_name("whatsit-train"), *command], check=True, timeout=600)
    assert Checkpoint.load(out).digest() != Checkpoint.load("default").digest()
    recognizer = Recognizer(str(out), cache_dir=tmp_path)
    files = {name: data / "videos/teach" / name / "0.mp4" for name in ("box", "cup")}
    memory = recognizer.remember({n: recognizer.learn([Example(read_recording(f))]).features for n, f in files.items()})
    assert recognizer.recognize(memory, read_photo(data / "videos/query/003.jpg", 1024)).candidates[0].id == "cup"


def test_feat_starts_as_the_identity_and_the_export_is_the_trained_projection():
    torch.manual_seed(0)
    start = discriminant(torch.randn(30, 1, 2544) + 0.3 * torch.randn(30, 4, 2544) + 2, 16)
    description = Checkpoint.load("default").description
    learner = HeadLearner(description, start, start, torch.randn(3, 2544), Machine(torch.device("cpu")), 8).eval()
    taps = torch.randn(5, 2544)
    features = (taps - start.mean) @ learner.look.matrix()
    assert torch.allclose(unit(learner.adapter(4 * unit(features))), unit(features), atol=1e-4)
    fine, coarse = taps[:, None, None, :FINE].expand(5, 2, 2, -1), taps[:, None, None, FINE:]
    assert torch.allclose(learner.look.projection()(fine, coarse)[:, 0, 0], features, atol=1e-3)


def made_up(gap, kind, seed):
    draw = np.random.default_rng(seed)
    shown = np.zeros((6000, 1), bool)
    shown[:3000] = True
    evidence = np.zeros(shown.shape, EVIDENCE)
    evidence["cosine"] = draw.normal(0.45 + gap * shown, 0.06)
    return Trial(kind, evidence, shown, [])


def test_the_calibrator_keeps_false_alarms_down_on_a_hard_set_it_has_not_seen():
    weights = fit({"hard": [made_up(0.12, kind, seed) for seed, kind in enumerate(("all", "half", "one"))]})
    fresh = figures([made_up(0.12, "half", 9)], Calibrator(weights))
    assert fresh["false"] == pytest.approx(FALSE_ALARMS, abs=1.5)  # The likeliest weights alone would give 16.
    assert fresh["found"] > 40


def test_the_limit_among_look_alikes_is_kept_by_kin_and_costs_other_users_nothing(monkeypatch):
    twins = made_up(0.1, "half", 1)
    twins.evidence["kin"] = 1
    trials = {"plain": [made_up(0.3, kind, 2) for kind in ("all", "half", "one")], "twins": [twins]}
    trials["twins"].append(replace(twins, kind="all"))
    monkeypatch.setattr(fitting, "LOOK_ALIKE_FALSE_ALARMS", 100)
    loose = fit(trials, ["twins"])
    monkeypatch.setattr(fitting, "LOOK_ALIKE_FALSE_ALARMS", 2)
    strict = fit(trials, ["twins"])
    assert figures([twins], Calibrator(strict))["false"] <= 2 < figures([twins], Calibrator(loose))["false"]
    assert figures(trials["plain"], Calibrator(strict)) == figures(trials["plain"], Calibrator(loose))

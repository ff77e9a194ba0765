import json
import pickle
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from model.checkpoint import SHIPPED, Checkpoint, Description
from model.errors import CheckpointError
from model.networks.feat import Feat
from model.recognizer import Recognizer
from model.similarity import logits


def test_a_checkpoint_comes_back_as_it_was_saved(tmp_path):
    saved = Checkpoint(Description(input_size=96), {"adapter.x": np.arange(6, dtype=np.float32).reshape(2, 3).T})
    saved.save(tmp_path / "one")
    loaded = Checkpoint.load(tmp_path / "one")
    assert loaded.description == saved.description
    assert loaded.part("adapter")["x"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert loaded.digest() == saved.digest() != Checkpoint(saved.description).digest()


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ({"format": 2}, "format"),
        ({"backbone": "hf-hub:someone/model"}, "backbone"),
        ({"metric": "manhattan"}, "metric"),
        ({"pooling": "regions"}, "regions must be given"),
        ({"colour": "red"}, "colour"),
        (None, "no Whatsit description"),
    ],
)
def test_a_bad_description_is_named(tmp_path, description, cause):
    save_file({}, tmp_path / "bad", {"whatsit": json.dumps(description)} if description else None)
    with pytest.raises(CheckpointError, match=cause):
        Checkpoint.load(tmp_path / "bad")


def test_a_pickle_or_a_missing_file_is_refused(tmp_path):
    (tmp_path / "old.pt").write_bytes(pickle.dumps({"weights": 1}))
    for name in ("old.pt", "missing"):
        with pytest.raises(CheckpointError, match=name):
            Checkpoint.load(tmp_path / name)


def test_cnaps_is_refused_with_the_reason(tmp_path):
    Checkpoint(Description(learner="cnaps")).save(tmp_path / "cnaps")
    with pytest.raises(CheckpointError, match="changes the backbone for each user"):
        Recognizer(str(tmp_path / "cnaps"))


def test_the_shipped_checkpoint_is_small_and_is_its_recipes():
    recipe = tomllib.loads((Path(__file__).parents[2] / "training/recipes/default.toml").read_text())
    shipped = Checkpoint.load("default").description
    assert shipped.model_copy(update={"training": {}}) == Description(**recipe["model"])
    assert sum(path.stat().st_size for path in SHIPPED.parent.iterdir()) < 10_000_000


@pytest.mark.parametrize("array", [np.array, torch.tensor])
def test_scores_are_those_worked_out_on_paper(array):
    query, prototypes = array([[3.0, 4.0]]), array([[3.0, 0.0], [-6.0, -8.0]])
    assert logits(query, prototypes, Description()).tolist() == [pytest.approx([0.6 * 32, -32])]
    squared = Description(metric="squared_distance")
    assert logits(query, prototypes, squared).tolist() == [pytest.approx([-16 / 32, -225 / 32])]


def test_feat_has_the_winners_size_and_ignores_order():
    assert sum(parameter.numel() for parameter in Feat(1280).parameters()) == 6_557_440
    torch.manual_seed(0)
    feat, prototypes = Feat(16).eval(), torch.randn(5, 16)
    assert torch.allclose(feat(prototypes.flip(0)), feat(prototypes).flip(0), atol=1e-5)
    assert not torch.allclose(feat(prototypes[:4]), feat(prototypes)[:4], atol=1e-3)

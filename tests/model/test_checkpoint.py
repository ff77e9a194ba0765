import json
import pickle
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from whatsit.model.checkpoint import SHIPPED, Checkpoint, Description
from whatsit.model.errors import CheckpointError
from whatsit.model.networks.feat import Feat
from whatsit.model.recognizer import Recognizer, networks_folder
from whatsit.model.similarity import logits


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
        ({"format": 3}, "format"),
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


def test_the_fingerprint_covers_every_tuned_number_and_the_networks_are_shared():
    shipped = Checkpoint.load("default")
    for change in ({"tracking": {"misses": 9}}, {"calibrators": {"looked": {"bias": 0}}}):
        assert shipped.retuned(**change).digest() != shipped.digest()
        assert networks_folder(shipped.retuned(**change)) == networks_folder(shipped)


def test_a_whole_frame_checkpoint_of_format_1_loads_as_it_was(tmp_path):
    header = {"format": 1, "metric": "squared_distance", "regions": None}
    save_file({"adapter.x": np.ones(2, np.float32)}, tmp_path / "old", {"whatsit": json.dumps(header)})
    loaded = Checkpoint.load(tmp_path / "old")
    assert (loaded.description, list(loaded.tensors)) == (Description(metric="squared_distance"), ["adapter.x"])


def test_a_head_that_was_trained_with_0_2_0_keeps_its_tensors_and_serves(data, examples, real_later, wall, tmp_path):
    path = shutil.copy(data.parent / "released/0.2.0/trained.safetensors", tmp_path)
    loaded = Checkpoint.load(path)
    trained = {name: tensor for name, tensor in load_file(path).items() if name != "writing"}  # The old calibrator's.
    assert all(np.array_equal(loaded.tensors[name], tensor) for name, tensor in trained.items())
    recognizer = Recognizer(str(path), cache_dir=tmp_path)
    memory = recognizer.remember({name: recognizer.learn(examples("videos", name)).features for name in real_later})
    assert [recognizer.recognize(memory, frames[0]).best.id for frames in real_later.values()] == list(real_later)
    assert recognizer.recognize(memory, wall).best is None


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

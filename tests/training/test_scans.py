from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks
from whatsit.model.regions.crops import pooling
from whatsit.model.regions.verify import patches
from whatsit.model.similarity import unit
from whatsit.model.tuning import Matching
from whatsit.training import run
from whatsit.training.errors import DataError, RecipeError
from whatsit.training.machine import Machine
from whatsit.training.scans.episodes import FAMILY, QUERIES, SHOTS, THINGS_A_SCENE, Source, unpack
from whatsit.training.scans.learner import ScansLearner, paired
from whatsit.training.scans.render import VIEWS, render

SIDES = [(1, -1), (1, 1), (-1, 1), (-1, -1)]
"""The corners of a box, anticlockwise from above. Its first side faces along x."""


def write_box(folder, colours):
    """Each of its four sides has one colour, under a white band."""
    folder.mkdir(parents=True)
    lines = []
    for side, (left, right) in enumerate(zip(SIDES, np.roll(SIDES, -1, 0), strict=True)):
        for (x, y), across, up in ((left, 0.1, 0), (right, 0.9, 0), (right, 0.9, 1), (left, 0.1, 1)):
            lines += [f"v {x} {y} {4 * up}", f"vt {(side + across) / 4} {0.02 + 0.96 * up}"]
        lines += ["f " + " ".join(f"{4 * side + n}/{4 * side + n}" for n in face) for face in ((1, 2, 3), (1, 3, 4))]
    (folder / "model.obj").write_text("\n".join(lines))
    paint = np.array([colours], np.uint8).repeat(64, 0).repeat(16, 1)
    paint[:12] = 255
    Image.fromarray(paint).save(folder / "texture.png")
    return folder


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, draw = tmp_path_factory.mktemp("scans"), np.random.default_rng(0)
    primaries = [(200, 0, 0), (0, 200, 0), (0, 0, 200), (0, 200, 200)]
    for number, colours in enumerate([primaries, *draw.integers(256, size=(5, 4, 3))]):
        render(root / "views", write_box(root / "scans" / str(number), colours))
    (root / "photos").mkdir()
    for number in range(6):
        Image.fromarray(draw.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((400, 300)).save(
            root / "photos" / f"{number}.JPG"
        )
    return root


@pytest.fixture(scope="module")
def head(root):
    """A checkpoint as the default recipe leaves it."""
    shipped = Checkpoint.load("default")
    own = {name: tensor for name, tensor in shipped.tensors.items() if not name.startswith(("low_rank.", "taps."))}
    replace(shipped, tensors=own).save(root / "head.safetensors")
    return root / "head.safetensors"


def test_views_go_round_the_object_upright_and_unmirrored(root):
    views = [np.array(Image.open(path)) for path in sorted((root / "views/0").iterdir())]
    assert len(views) == VIEWS
    for side, view in enumerate(views[: VIEWS // 2 + 1 : VIEWS // 4]):
        assert view[int(0.85 * len(view)), view.shape[1] // 2, :3].argmax() == side
    between = views[VIEWS // 8]
    left, right = between[int(0.75 * len(between)), (np.array([0.38, 0.7]) * between.shape[1]).astype(int)]
    assert (left[:3].argmax(), right[:3].argmax()) == (0, 1)
    rows, _ = np.nonzero((between[..., :3].min(-1) > 0.7 * between[..., :3].max(-1)) & (between[..., 3] > 200))
    assert rows.mean() < 0.4 * len(between) and between[-1, 0, 3] == 0


def test_an_episode_depends_only_on_its_number_and_labels_what_it_shows(root, tmp_path):
    scans = sorted((root / "views").iterdir())
    for scan in scans:
        unpack(sorted(scan.iterdir()), tmp_path / scan.name, "RGBA")
    unpack(sorted((root / "photos").iterdir()), tmp_path / "photos", "RGB")
    alike = (np.arange(6)[:, None] + np.arange(1, 6)) % 6
    source = Source([tmp_path / scan.name for scan in scans], alike, tmp_path / "photos", families=3, scenes=2)
    episodes = [source.episode(number, 0) for number in (*range(6), 0)]
    assert np.array_equal(episodes[0].crops, episodes[-1].crops)
    assert not np.array_equal(episodes[0].crops, episodes[1].crops)
    for episode in episodes:
        assert episode.crops.shape[:2] == episode.inside.shape[:2] == (3 * FAMILY, SHOTS + QUERIES)
        assert 0.15 < episode.inside.mean() < 0.8
        assert episode.shares.sum(-1).max() < 1.01
        assert set(np.count_nonzero(episode.shares.sum(1), axis=1)) <= {THINGS_A_SCENE - 1, THINGS_A_SCENE}


@pytest.mark.parametrize("shots", [1, 3])
def test_training_pairs_patches_as_a_check_does(shots):
    draw, tuning = np.random.default_rng(shots), Matching()
    size = 2 * FAMILY, SHOTS + QUERIES, 100
    cells = unit(draw.normal(size=(size[0], 1, 100, 64)) + draw.normal(size=(*size, 64))).astype(np.float32)
    inside = draw.random(size, np.float32)
    scores = paired(torch.tensor(cells), torch.tensor(pooling(inside)), shots, tuning.temperatures[0], tuning)
    for query, member in np.ndindex(*scores.shape):
        own, view = query // QUERIES, SHOTS + query % QUERIES
        other = own // FAMILY * FAMILY + member
        seen, signs = cells[own, view], np.sign(cells[other, :shots]) / 8
        taught = patches.Patches(signs, signs, inside[other, :shots])
        expected = patches.paired(patches.Patches(seen, seen, inside[own, view]), taught, tuning)[0]
        assert float(scores[query, member]) == pytest.approx(expected, abs=2e-3)
        assert (expected > 0.08) == (own == other)


def test_the_checkpoint_holds_the_kept_share_of_what_was_learnt(head):
    torch.manual_seed(0)
    start = Checkpoint.load(head)
    learner = ScansLearner(start, Machine(torch.device("cpu")), rank=2, clips=1, kept_share=0.5)
    picture = torch.randint(256, (1, 160, 160, 3), dtype=torch.uint8)
    with torch.no_grad():
        for parameter in learner.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
        exported = build_networks(learner.export())
        for name, parts in (("look", [learner.look]), ("verifier", [learner.verifier, learner.projection])):
            served, cosines = unit(exported[name][0](picture).flatten(1, -2)), []
            for share in (0, 0.5, 1):
                weights = {key: weight for part in parts for key, weight in part(share).items()}
                cosines.append(float((unit(learner._run(name, weights, picture)) * served).sum(-1).mean()))
            assert cosines[1] > 0.9999 and max(cosines[::2]) < 0.999, name


def test_a_run_changes_the_backbone_and_the_verifier(root, head, tmp_path):
    small = ["task.families=2", "task.scenes=1", "task.clips_with_gradient=2", "schedule.validation_episodes=0"]
    settings = [f"start={head}", f"photos={root / 'photos'}", "schedule.episodes=1", *small]
    run.train(root / "views", "scans", tmp_path / "out.safetensors", settings)
    before, after = Checkpoint.load(head), Checkpoint.load(tmp_path / "out.safetensors")
    assert after.tensors.keys() == Checkpoint.load("default").tensors.keys()
    assert all(factor.any() for factor in after.part("low_rank").values())
    stems = [build_networks(one)["look"][0].taps.backbone.conv_stem.weight for one in (before, after)]
    assert 0 < (stems[1] - stems[0]).norm() / stems[0].norm() < 0.01


def test_a_wrong_start_or_folder_is_named(root, head, tmp_path):
    for error, match, data, start, photos in (
        (RecipeError, "default recipe", "views", "default", "photos"),
        (DataError, "scans.render", "photos", head, "photos"),
        (DataError, "folder of photos", "views", head, "nowhere"),
    ):
        with pytest.raises(error, match=match):
            run.train(root / data, "scans", tmp_path / "out.safetensors", [f"start={start}", f"photos={root / photos}"])

"""`whatsit-evaluate` on real checkpoints, beside the real service."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.example import Example
from whatsit.model.media.recording import Recording
from whatsit.model.recognizer import Recognizer
from whatsit.training import cli
from whatsit.training.data.layout import DataSet
from whatsit.training.data.loading import Frames
from whatsit.training.evaluation.cnaps import Cnaps
from whatsit.training.evaluation.runner import Runner
from whatsit.training.evaluation.subject import Served
from whatsit.training.evaluation.tasks import Teaching, make_task
from whatsit.training.run import train

B0_MACS = 385e6
"""For one frame of 224 px, as timm's tables give it."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("checkpoints")


@pytest.fixture(scope="module")
def paper(orbit, tiny, folder):
    train(orbit, "paper", folder / "paper", [*tiny, "schedule.episodes=1", "model.input_size=64"], device="cpu")
    return folder / "paper"


@pytest.fixture
def evaluate(tmp_path, folder):
    def run(data, checkpoint, *options):
        cache = [] if checkpoint in ("baseline", "default") else ["--cache-dir", folder / "cache"]
        given = ["--data", data, "--checkpoint", checkpoint, "--out", tmp_path / "out", *cache, *options]
        cli.evaluate(list(map(str, given)))
        return [json.loads((tmp_path / "out" / f"{name}.json").read_text()) for name in ("results", "predictions")]

    return run


def test_the_2022_files_hold_every_frame_and_agree_with_the_figures(evaluate, orbit, paper, tmp_path):
    results, predictions = evaluate(orbit, paper)
    ((user, said),) = predictions.items()
    accuracies = []
    for video in (orbit / "test" / user).glob("*/clutter/*"):
        frames = said["user_videos"].pop(video.name)
        assert len(frames) == len(list(video.iterdir()))
        accuracies.append(100 * np.mean([said["user_objects"][index] == video.parts[-3] for index in frames]))
    assert (len(accuracies), said["user_videos"]) == (6, {})
    assert results["frame_accuracy"] == pytest.approx(np.mean(accuracies))
    assert results["intervals"]["frame_accuracy"] == pytest.approx(1.96 * np.std(accuracies) / 6**0.5)
    assert np.sum(results["users"][user]["confusion"]["frames"]) == len(list(orbit.glob("test/*/*/clutter/*/*")))
    for plot in ("accuracy_by_user.png", "confusion.png"):
        with Image.open(tmp_path / "out" / plot) as image:
            assert np.asarray(image).std() > 10


def test_the_2023_file_numbers_its_frames_and_skipping_frames_changes_no_answer(evaluate, orbit, paper, tmp_path):
    with pytest.raises(SystemExit, match="under 50 frames"):
        evaluate(orbit, paper, "--protocol", "2023")
    root = shutil.copytree(orbit, tmp_path / "longer")
    for video in root.glob("test/*/*/clutter/*--0"):
        frames, records = [path.read_bytes() for path in sorted(video.iterdir())], {}
        for number in range(1, 76):
            (video / f"{video.name}-{number:05d}.jpg").write_bytes(frames[number % len(frames)])
            records[f"{video.name}-{number:05d}.jpg"] = {"object_not_present_issue": number % 15 < 4}
        (root / "annotations" / "test" / f"{video.name}.json").write_text(json.dumps(records))
    (whole,) = evaluate(root, paper)[1].values()
    results, predictions = evaluate(root, paper, "--protocol", "2023", "--tasks", "2")
    (tasks,) = predictions.values()
    assert (len(tasks), results["counts"]["frame_accuracy"], results["frames_to_recognition"]) == (2, 6, None)
    assert tasks[0]["task_object_list"] == whole["user_objects"]
    assert tasks[0]["task_macs_to_personalise"] > 0
    for video, frames in tasks[0]["task_videos"].items():
        assert frames == {str(n): whole["user_videos"][video][n - 1] for n in range(1, 76) if n % 15 >= 4}


def test_plain_folders_with_odd_names_and_the_cost_of_teaching(evaluate, photos, tmp_path):
    for name, source in (("$5 \\note$", "toy-0"), ("钥匙", "toy-1"), ("my lime", "toy-2")):
        shutil.copytree(photos / source, tmp_path / "plain" / name)
    results, _ = evaluate(tmp_path / "plain", "baseline")
    assert results["frame_accuracy"] > 60
    assert (results["false_alarms"], results["box_iou50"]) == (100, None)
    assert results["macs_to_personalise"] == pytest.approx(9 * B0_MACS, rel=0.02)


def test_labelled_videos_show_that_the_baseline_names_what_is_not_there(evaluate, drawn, tmp_path, capsys):
    root = tmp_path / "set"
    shutil.copytree(drawn / "videos/teach", root / "teach")
    shutil.copytree(drawn / "videos/later", root / "search")
    whole = {"x": 0, "y": 0, "width": 1, "height": 1}
    labels = {name: {frame: {name: whole} for frame in (12, 16)} for name in ("box", "cup")}
    (root / "labels.json").write_text(json.dumps(labels))
    results, _ = evaluate(root, "default", "--against", "baseline")
    assert (results["found"], results["false_alarms"], results["against"]["false_alarms"]) == (100, 0, 100)
    assert results["against"]["differences"]["false_alarms"] == {"mean": -100, "interval": 0}
    assert "-100.00" in capsys.readouterr().out

    (root / "labels.json").write_text(json.dumps({"cup": {9000: {"cup": whole}}}))
    with pytest.raises(SystemExit, match="labels frame 9000"):
        evaluate(root, "baseline")


@pytest.mark.parametrize(("checkpoint", "fixture"), [("baseline", "server"), ("default", "default_server")])
def test_the_evaluator_and_the_service_give_the_same_answers(
    checkpoint, fixture, request, user, orbit, drawn, tmp_path
):
    server = request.getfixturevalue(fixture)
    for name in ("box", "cup"):
        shutil.copytree(drawn / "videos" / "teach" / name, tmp_path / "plain" / name)
        for picture in ("0.jpg", "1.jpg"):
            shutil.copy(drawn / "toys" / {"box": "toy-0", "cup": "toy-1"}[name] / picture, tmp_path / "plain" / name)
    (owner,) = DataSet(tmp_path / "plain", tmp_path / "scratch", 64).read("test")
    (video, *_) = DataSet(orbit, tmp_path, 64).read("test")[0].things[0].clutter
    things = [replace(thing, clean=thing.clean[:2], clutter=(thing.clean[2], video)) for thing in owner.things]
    task = make_task(replace(owner, things=things), 0, "2022", Teaching(), 0)
    for name, videos in zip(task.names, task.support, strict=True):
        server.teach(user, name, *(one.source for one in videos))
    with ThreadPoolExecutor(2) as pool:
        runner = Runner(Served(checkpoint, "auto", None), Teaching(), 8, pool)
        taught = runner.teach(task)
    photo, frames = task.queries[:2]
    served = [server.recognize(user, photo.video.source)]
    with server.stream(user) as stream:
        for index in frames.scored:
            with open(video.path(index), "rb") as file:  # noqa: PTH123
                stream.send(file.read())
            served.append(json.loads(stream.recv(120)))
    for theirs, ours in zip(served, runner.answers(taught, photo) + runner.answers(taught, frames), strict=True):
        assert theirs["object"] == (task.names[int(ours.best.id)] if ours.best else None)
        confidences = {task.names[int(one.id)]: one.confidence for one in ours.candidates}
        assert {one["name"]: one["confidence"] for one in theirs["candidates"]} == pytest.approx(confidences, abs=2e-3)


def test_the_trainers_network_and_the_served_one_agree(orbit, paper, folder, tmp_path):
    things = DataSet(orbit, tmp_path, 64).read("test")[0].things
    objects = [[Example(Recording.from_frames(Frames(video))) for video in thing.clean] for thing in things]
    chances, costs = [], []
    for subject in (Served(str(paper), "cpu", folder / "cache"), Cnaps(Checkpoint.load(paper), "cpu")):
        with ThreadPoolExecutor(1) as pool:
            taught = subject.teach(objects, pool)
        answers = [answer for thing in things for answer in taught.stream(Frames(thing.clutter[0]))]
        chances.append([[one.confidence for one in sorted(a.candidates, key=lambda c: c.id)] for a in answers])
        costs.append(taught.macs)
    assert np.ptp(chances[0]) > 0.3
    assert np.abs(np.subtract(*chances)).mean() < 0.03  # The served one may run at bf16.
    assert costs[0] == pytest.approx(costs[1], rel=0.01)


@pytest.mark.parametrize("recipe", ["flite/cnaps-clutter-smallest-box", "simple-cnaps"])
def test_cnaps_trains_and_evaluates_as_its_recipe_says_but_is_not_served(evaluate, orbit, tiny, tmp_path, recipe):
    train(orbit, recipe, tmp_path / "cnaps", [*tiny, "schedule.episodes=1"], device="cpu")
    root = shutil.copytree(orbit, tmp_path / "set")
    shutil.rmtree(min(root.glob("test/*/*/clutter/*")))
    results, predictions = evaluate(root, tmp_path / "cnaps")
    clutter = "clutter" in recipe
    assert (results["counts"]["frame_accuracy"], results["taught_from_clean"]) == ((3, 1) if clutter else (5, 0))
    assert all(len(frames) <= 3 for user in predictions.values() for frames in user["user_videos"].values())
    assert results["macs_to_personalise"] > 0
    with pytest.raises(CheckpointError, match="changes the backbone for each user"):
        Recognizer(str(tmp_path / "cnaps"))


def test_the_sampler_decides_what_teaching_costs(evaluate, orbit, paper):
    costs = [evaluate(orbit, paper, "--sampler", name)[0]["macs_to_personalise"] for name in ("uniform", "random")]
    assert costs[1] > 1.5 * costs[0]


def test_testing_on_the_training_objects_is_flagged(evaluate, photos, tiny, tmp_path, capsys):
    train(photos, "simple-cnaps", tmp_path / "seen", [*tiny, "schedule.episodes=1"], device="cpu")
    assert evaluate(photos, tmp_path / "seen")[0]["settings"]["trained_on_this_data"]
    assert "trained on these very objects" in capsys.readouterr().err

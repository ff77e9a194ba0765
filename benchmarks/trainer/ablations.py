"""Both papers' ablation tables, from the shipped recipes shrunk to run on one core, on a generated set.

    python -m benchmarks.trainer.ablations WORK_FOLDER PICTURES...

Run it again to go on after an interruption. It prints Markdown.
"""

import argparse
import json
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch

from whatsit.model.checkpoint import Checkpoint
from whatsit.training.clips.network import Network
from whatsit.training.clips.settings import Settings
from whatsit.training.evaluation.metrics import estimate
from whatsit.training.evaluation.report import Json
from whatsit.training.evaluation.run import Options, evaluate
from whatsit.training.generate.build import Shape, build_set
from whatsit.training.machine import Machine
from whatsit.training.recipe import read_table, validate
from whatsit.training.run import train

SHAPE = Shape(size=96, frames=110, clean_videos=3, clutter_videos=4, test_share=0.27)
SMALL = [
    "model.input_size=96",
    "model.clip_length=1",
    "sampling.least_objects=5",
    "sampling.clips=1",
    "learning.query_batch=32",
    "learning.backbone_rate=1.5",
    "schedule.learning_rate=2e-4",
    "schedule.episodes_per_update=4",
    "schedule.validation_episodes=10",
    "schedule.precision=fp32",
]
BASELINE = ["model.adapter=none", "model.metric=cosine"]
WINNER = ["1-protonet-lite", "2-feat", "3-uniform-sampler", "4-augmentation", "5-edge-filter"]
FLITE = [
    ["flite/cnaps-clean-random", "flite/cnaps-clean-least-blur", "flite/cnaps-clean-most-blur", "simple-cnaps"],
    [f"flite/cnaps-clutter-{name}" for name in ("random", "largest-box", "smallest-box")],
    [f"flite/protonet-clutter-{name}" for name in ("plain", "support-masked", "query-masked", "detection-head")],
]
SAME_TRAINING = {"winner/3-uniform-sampler": "winner/2-feat", "winner/5-edge-filter": "winner/4-augmentation"}
"""These rows change only how an object is taught, so their training would repeat the row above."""


def overrides(episodes: int) -> list[str]:
    marks = {"episodes": episodes, "halve_at": [episodes * 2 // 3], "validate_every": max(1, episodes // 2)}
    return SMALL + [f"schedule.{name}={value}" for name, value in marks.items()]


def checkpoint_of(work: Path, recipe: str, episodes: int) -> Path:
    """With no episodes, the weights that training starts from."""
    path = work / f"{recipe.replace('/', '-')}-{episodes}.safetensors"
    if path.exists():
        return path
    if episodes and recipe not in SAME_TRAINING:
        train(work / "set", recipe, path, overrides(episodes), device="cpu", check=False)
        return path
    table = read_table("paper", SMALL + BASELINE) if recipe == "baseline" else read_table(recipe, SMALL)
    settings = validate(Settings, table)
    description = settings.model.model_copy(update={"training": {"recipe": settings.model_dump(mode="json")}})
    if episodes:
        weights = Checkpoint.load(checkpoint_of(work, SAME_TRAINING[recipe], episodes))
    else:
        torch.manual_seed(settings.seed)
        weights = Network(settings.model, Machine(torch.device("cpu"))).export()
    replace(weights, description=description).save(path)
    return path


def results_of(work: Path, recipe: str, episodes: int) -> Json:
    with redirect_stdout(sys.stderr):
        checkpoint = checkpoint_of(work, recipe, episodes)
    saved = checkpoint.with_suffix("") / "results.json"
    if not saved.exists():
        # Taught from clutter, a task tests only one video of each object.
        tasks = SHAPE.clutter_videos if "clutter" in recipe else 1
        options = Options(tasks=tasks, device="cpu", workers=1, check=False, cache_dir=work / "compiled")
        evaluate(work / "set", str(checkpoint), saved.parent, options)
    results: Json = json.loads(saved.read_text())
    return results


def by_video(results: Json, metric: str) -> list[float]:
    """A video that several tasks test counts once, so that repeats don't narrow the interval."""
    scores = defaultdict(list)
    for video in results["videos"]:
        scores[video["video"]].append(video[metric])
    return [fmean(scores[name]) for name in sorted(scores)]


def row(name: str, results: Json, against: Json | None) -> str:
    """The difference is paired: both rows are scored on the same videos, which takes out how hard each one is."""
    frames, gain = by_video(results, "frame_accuracy"), ""
    if against:
        paired = estimate([own - other for own, other in zip(frames, by_video(against, "frame_accuracy"), strict=True)])
        gain = f"{paired.mean:+.1f} ± {paired.interval:.1f}"
    return f"| {name} | {estimate(frames)} | {estimate(by_video(results, 'video_accuracy'))} | {gain} | {len(frames)} |"


def heading(against: str) -> None:
    print(f"\n| Recipe | Frame accuracy | Video accuracy | Frames, against {against} | Videos |\n|---|---|---|---|---|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--winner-episodes", type=int, default=360)
    parser.add_argument("--flite-episodes", type=int, default=132)
    given = parser.parse_args()
    work = given.work
    if not (work / "set").exists():
        build_set(given.pictures, work / "set", SHAPE)

    heading("the row above")
    above = results_of(work, "winner/1-protonet-lite", 0)
    print(row("`winner/1-protonet-lite`, before training", above, None), flush=True)
    for name in WINNER:
        results = results_of(work, f"winner/{name}", given.winner_episodes)
        print(row(f"`winner/{name}`", results, above), flush=True)
        above = results

    heading("the first")
    baseline = results_of(work, "baseline", 0)
    print(row("`baseline` at this size", baseline, None))
    print(row("`paper`, before training", results_of(work, "paper", 0), baseline))
    print(row(f"`paper`, after {given.winner_episodes} episodes", above, baseline), flush=True)

    heading("its group's first")
    for group in FLITE:
        first = None
        for name in group:
            results = results_of(work, name, given.flite_episodes)
            print(row(f"`{name}`", results, first), flush=True)
            first = first or results


if __name__ == "__main__":
    main()

"""From a checkpoint and a folder of data to results, predictions and plots."""

import json
import sys
import tempfile
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.process.cores import cores
from whatsit.training.data.catalogue import User, fingerprint
from whatsit.training.data.check import check_frames
from whatsit.training.data.layout import DataSet
from whatsit.training.data.samplers import ClipSampler, Kind
from whatsit.training.errors import DataError
from whatsit.training.evaluation.cnaps import Cnaps
from whatsit.training.evaluation.plots import save_plots
from whatsit.training.evaluation.report import Json, comparison_json, predictions_json, results_json
from whatsit.training.evaluation.runner import Runner, TaskResult
from whatsit.training.evaluation.subject import Served, Subject
from whatsit.training.evaluation.tasks import TASKS, ProtocolName, Task, Teaching, make_task
from whatsit.training.machine import Device

_UNPACKED_SIDE = 640


@dataclass(frozen=True)
class Options:
    split: str = "test"
    protocol: ProtocolName = "2022"
    tasks: int | None = None
    seed: int = 0
    sampler: ClipSampler | None = None
    """This and the next two default to those of the checkpoint's recipe, or else to the service's."""
    support: Kind | None = None
    subsample: int | None = None
    device: Device = "auto"
    workers: int | None = None
    check: bool = True
    cache_dir: Path | None = None
    against: str | None = None
    """A second checkpoint, which gets the same tasks."""


def evaluate(data: Path, checkpoint: str, out: Path, options: Options) -> Json:
    loaded = {name: Checkpoint.load(name) for name in (checkpoint, options.against) if name is not None}
    record: dict[str, Any] = loaded[checkpoint].description.training
    teaching = _teaching(record, options)
    count = options.tasks or TASKS[options.protocol]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.workers or cores()) as pool:
        users = DataSet(data, Path(scratch), _UNPACKED_SIDE).read(options.split)
        tasks = _tasks(data, users, count, teaching, options)
        out.mkdir(parents=True, exist_ok=True)
        if options.check:
            check_frames(users)
        outline = fingerprint(users)
        seen = [name for name, one in loaded.items() if one.description.training.get("data") == outline]
        for name in seen:
            print(f"Warning: {name} was trained on these very objects, which flatters it.", file=sys.stderr)
        runs = {name: _run(name, one, tasks, teaching, options, pool) for name, one in loaded.items()}
    done = runs[checkpoint]
    settings = {
        "checkpoint": checkpoint,
        "data": str(data),
        **{name: getattr(options, name) for name in ("split", "protocol", "seed")},
        "tasks": count,
        **asdict(teaching),
        "trained_on_this_data": checkpoint in seen,
    }
    results = results_json(done, settings)
    if options.against:
        results["against"] = comparison_json(done, runs[options.against], options.against)
    (out / "predictions.json").write_text(json.dumps(predictions_json(done, options.protocol)))
    (out / "results.json").write_text(json.dumps(results, indent=1))
    save_plots(results, out)
    return results


def _run(
    name: str, checkpoint: Checkpoint, tasks: list[Task], teaching: Teaching, options: Options, pool: Executor
) -> list[TaskResult]:
    subject: Subject = (
        Served(name, options.device, options.cache_dir)
        if checkpoint.description.learner == "protonet"
        else Cnaps(checkpoint, options.device)
    )
    runner = Runner(subject, teaching, checkpoint.description.clip_length, pool)
    return [runner.run(task) for task in tqdm(tasks, name, unit="task", leave=False, disable=None)]


def _teaching(record: Json, options: Options) -> Teaching:
    sampling = record.get("recipe", {}).get("sampling", {})
    return Teaching(
        options.sampler or sampling.get("teaching_sampler", Teaching.sampler),
        options.support or sampling.get("support", Teaching.support),
        options.subsample or sampling.get("subsample", Teaching.subsample),
    )


def _tasks(data: Path, users: tuple[User, ...], count: int, teaching: Teaching, options: Options) -> list[Task]:
    made = (
        make_task(user, number, options.protocol, teaching, options.seed) for user in users for number in range(count)
    )
    if tasks := [task for task in made if task.queries]:
        return tasks
    need = (
        "The 2023 protocol skips videos that show their object in under 50 frames: try --protocol 2022."
        if options.protocol == "2023"
        else "An object needs two different videos or photos, because none is used both to teach and to test."
    )
    raise DataError("too_little_data", f"{data} leaves nothing to test on. {need}")

"""From a recipe and a folder of data to a checkpoint."""

from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import cv2
import torch
from filelock import FileLock, Timeout

from whatsit.training.errors import RecipeError
from whatsit.training.job import Workplace
from whatsit.training.loop import Loop
from whatsit.training.machine import Device, start
from whatsit.training.recipe import read_table, validate
from whatsit.training.state import RunFolder

TRAINERS = {name: f"whatsit.training.{name}.trainer" for name in ("clips", "head", "fine_tune")}
"""A recipe's `trainer` names a module with `Settings` (a `Recipe`) and `prepare(settings, workplace) -> Job`."""


def train(
    data: Path,
    recipe: str,
    out: Path,
    overrides: Sequence[str] = (),
    *,
    device: Device = "auto",
    workers: int = 1,
    check: bool = True,
    restart: bool = False,
) -> None:
    table = read_table(recipe, overrides)
    if str(table.get("trainer")) not in TRAINERS:
        raise RecipeError("bad_recipe", f'{recipe} needs `extends = "paper"`, or a trainer: {" or ".join(TRAINERS)}.')
    trainer = import_module(TRAINERS[table["trainer"]])
    settings = validate(trainer.Settings, table)
    if out.is_dir():
        raise RecipeError("bad_output", f"{out} is a folder. Give --out a file, such as {out / 'model.safetensors'}.")
    cv2.setNumThreads(1)
    folder = RunFolder(out)
    with start(device, settings.schedule.precision) as machine, ExitStack() as stack:
        if machine.leads:
            folder.path.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder.path / "lock", timeout=0))
            except Timeout:
                raise RecipeError("busy", f"Another run is training {out}. Wait for it, or change --out.") from None
            if restart:
                folder.forget()
        torch.manual_seed(settings.seed)  # Every process starts from the same weights.
        job = trainer.prepare(settings, Workplace(data, folder.scratch, machine, check and machine.leads))
        Loop(job, settings, machine, folder, workers).run()

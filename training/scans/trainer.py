"""The `scans` recipe: LITE episodes over views of 3D scans, for the backbone, its head and the verifier."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from loky import get_reusable_executor
from numpy.typing import NDArray
from pydantic import Field

from whatsit.model.checkpoint import CROP_SIDE, Checkpoint
from whatsit.model.picture import resize
from whatsit.model.process.cores import cores
from whatsit.model.similarity import unit
from whatsit.training.errors import DataError, RecipeError
from whatsit.training.job import Job, Workplace
from whatsit.training.recipe import Recipe, Section
from whatsit.training.scans.episodes import Episode, Files, Source, unpack
from whatsit.training.scans.learner import ScansLearner

PHOTO_SUFFIXES = ".jpg", ".jpeg", ".png", ".webp"
HELD_OUT = 16
"""One scan in this many."""
LOOK_ALIKES = 10


class Task(Section):
    families: int = Field(default=16, ge=2)
    scenes: int = Field(default=24, ge=1)
    clips_with_gradient: int = Field(default=128, ge=1)


class Settings(Recipe):
    start: str = Field(description="A checkpoint from the default recipe.")
    photos: Path = Field(description="A folder of photos, in a subfolder for each kind of thing.")
    rank: int = Field(default=8, ge=1, description="Of the change to each of the verifier's matrices.")
    kept_share: float = Field(gt=0, le=1, description="Of the change to each weight.")
    task: Task = Task()


def prepare(settings: Settings, workplace: Workplace) -> Job[Episode]:
    start = Checkpoint.load(settings.start)
    if not start.description.regions or start.description.adapter != "feat" or start.part("low_rank"):
        raise RecipeError("bad_recipe", f"start should be a checkpoint from the default recipe: {settings.start}")
    views = {folder.name: own for folder in sorted(workplace.data.glob("*")) if (own := sorted(folder.glob("*.webp")))}
    if len(views) < 2:
        raise DataError("wrong_layout", f"{workplace.data} should hold what whatsit.training.scans.render writes.")
    if not (paths := sorted(path for path in settings.photos.rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES)):
        raise DataError("wrong_layout", f"photos should be a folder of photos: {settings.photos}")
    task, scans = settings.task, _unpacked(views, workplace.scratch / "scans", "RGBA")
    (photos,) = _unpacked({"all": paths}, workplace.scratch / "photos", "RGB")
    learner = ScansLearner(start, workplace.machine, settings.rank, task.clips_with_gradient, settings.kept_share)
    held_out = scans[::HELD_OUT]
    training, validation = (
        partial(_drawn, Source(some, _look_alikes(some, learner), photos, task.families, task.scenes))
        for some in (sorted({*scans} - {*held_out}), held_out)
    )
    return Job(learner, training, validation, {"scans": len(scans), "start": start.digest()})


def _drawn(source: Source, number: int, seed: int) -> Episode:
    """In another process, since threads would draw too slowly for a GPU."""
    episode: Episode = get_reusable_executor(cores()).submit(source.episode, number, seed).result()
    return episode


def _unpacked(sources: Mapping[str, Sequence[Path]], root: Path, mode: str) -> list[Path]:
    """A folder of arrays for each list of pictures. Decoding them for each episode would take a third of the time."""
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "lock"):
        if not (root / "done").exists():
            folders = [root / name for name in sources]
            list(get_reusable_executor(cores()).map(partial(unpack, mode=mode), sources.values(), folders))
            (root / "done").touch()
    return [root / name for name in sources]


@torch.no_grad()
def _look_alikes(scans: Sequence[Path], learner: ScansLearner) -> NDArray[np.intp]:
    """For each scan, the others that the verifier finds most like it before training."""
    features = []
    for scan in scans:
        views = list(Files([scan]))[::6]
        on_white = [np.where(view[..., 3:] > 127, view[..., :3], 255) for view in views]
        batch = torch.from_numpy(np.stack([resize(view, CROP_SIDE, CROP_SIDE) for view in on_white]))
        features.append(learner.networks["verifier"](batch.to(learner.machine.device)).mean((0, 1)).cpu().numpy())
    centred = unit(np.array(features) - np.mean(features, 0))
    return np.argsort(2 * np.eye(len(scans)) - centred @ centred.T)[:, : min(LOOK_ALIKES, len(scans) - 1)]

"""The `fine-tune` recipe: LITE episodes over real objects, from a head that is already trained."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from pydantic import Field
from tqdm import tqdm

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.process.cores import cores
from whatsit.model.recognizer import Recognizer
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.training.data import catalogue
from whatsit.training.data.check import check_frames
from whatsit.training.data.layout import DataSet
from whatsit.training.errors import DataError, RecipeError
from whatsit.training.fine_tune.calibrate import calibrate, held_out_set
from whatsit.training.fine_tune.pool import RealPool
from whatsit.training.fine_tune.takes import Take, takes_of
from whatsit.training.head.learner import Episode, HeadLearner
from whatsit.training.head.pool import encoder
from whatsit.training.job import Job, Workplace
from whatsit.training.recipe import Recipe, Section

FRAME_SIDE = 640


class Task(Section):
    objects: int = Field(default=40, ge=2, description="In an episode, at most.")
    clips_with_gradient: int = Field(default=64, ge=1)


class Calibration(Section):
    objects: int = Field(default=24, ge=2, description="Of the held-out ones, at most.")
    queries: int = Field(default=140, ge=8)


class Settings(Recipe):
    start: str = Field(description="default, or the path of a checkpoint that recognises by regions.")
    task: Task = Task()
    calibration: Calibration = Calibration()


def prepare(settings: Settings, workplace: Workplace) -> Job[Episode]:
    start = Checkpoint.load(settings.start)
    if not start.description.regions or start.description.adapter != "feat":
        raise RecipeError("bad_recipe", f"{settings.start} has no head to fine-tune. Start from default.")
    users, held_out = DataSet(workplace.data, workplace.scratch, FRAME_SIDE).for_training()
    if workplace.check:
        check_frames([*users, *held_out])
    by_user = [[_with_two_takes(user) for user in some] for some in (users, held_out)]
    sides = [[takes for own in side for takes in own] for side in by_user]
    if min(map(len, sides)) < 2:
        raise DataError(
            "too_little_data",
            f"Fine-tuning needs two objects to train on and two to hold out, and {workplace.data} gives "
            f"{len(sides[0])} and {len(sides[1])}. Give it at least ten objects, each with a video or two photos.",
        )
    pipeline, encode = Recognizer(start, device="cpu").pipeline, encoder(start.description.backbone, workplace.machine)
    assert isinstance(pipeline, RegionPipeline)
    with ThreadPoolExecutor(cores()) as threads:
        training, validation = (RealPool.make(side, pipeline, encode, threads, settings.seed) for side in sides)
    samples = torch.cat([take for own in training.close_ups for take in own])
    to_calibrate_on = held_out_set(by_user[1], settings.calibration.objects, settings.calibration.queries)
    return Job(
        HeadLearner.resuming(start, samples, workplace.machine, settings.task.clips_with_gradient),
        partial(training.episode, settings.task.objects),
        partial(validation.episode, settings.task.objects),
        {"data": catalogue.fingerprint([*users, *held_out]), "start": start.digest()},
        starts_trained=True,
        finish=partial(calibrate, to_calibrate_on, workplace.scratch),
    )


def _with_two_takes(user: catalogue.User) -> list[Sequence[Take]]:
    takes = {thing.name: takes_of(thing) for thing in user.things}
    if few := [name for name, own in takes.items() if len(own) < 2]:
        tqdm.write(f"These objects are left out, because they have only one picture: {', '.join(few)}.")
    return [own for own in takes.values() if len(own) >= 2]

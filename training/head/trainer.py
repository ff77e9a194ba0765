"""The `default` recipe: LITE episodes over made-up objects, for a head on a frozen EfficientNet-B0."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from whatsit.model.checkpoint import Description
from whatsit.model.picture import shrink
from whatsit.training.data import catalogue
from whatsit.training.data.layout import DataSet
from whatsit.training.data.loading import Frames
from whatsit.training.errors import RecipeError
from whatsit.training.head.learner import Episode, HeadLearner
from whatsit.training.head.pool import VARIANTS, VIEWS, Pool, encoder, teaching_scenes
from whatsit.training.head.start import discriminant, object_cells
from whatsit.training.head.things import Materials, read_cut_outs
from whatsit.training.job import Job, Workplace
from whatsit.training.recipe import Recipe, Section
from whatsit.training.seeds import random

PHOTO_SIDE = 348
FEWEST = 12
"""Of families and of rooms, however short the run."""


class Pictures(Section):
    photos: int = Field(default=2000, ge=1, description="At most this many frames of the data give the textures.")
    cut_outs: Path | None = None
    families: int = Field(default=1200, ge=FEWEST)
    rooms: int = Field(default=500, ge=FEWEST)


class Task(Section):
    families: int = Field(default=40, ge=2)
    clips_with_gradient: int = Field(default=64, ge=1)


class Settings(Recipe):
    model: Description
    pictures: Pictures = Pictures()
    task: Task = Task()


def prepare(settings: Settings, workplace: Workplace) -> Job[Episode]:
    regions = settings.model.regions
    if regions is None or settings.model.adapter != "feat":
        raise RecipeError("bad_recipe", "The head's trainer needs model.pooling = regions and model.adapter = feat.")
    if settings.pictures.cut_outs and not settings.pictures.cut_outs.is_dir():
        raise RecipeError("bad_recipe", f"pictures.cut_outs should be a folder: {settings.pictures.cut_outs}")
    users, held_out = DataSet(workplace.data, workplace.scratch, side=PHOTO_SIDE).for_training()
    length = max(FEWEST, settings.schedule.episodes)
    families, rooms = min(settings.pictures.families, length), min(settings.pictures.rooms, length)
    training = _pool("training", users, settings, workplace, families, rooms)
    validation = _pool("validation", held_out or users, settings, workplace, families // 16 + 4, rooms // 16 + 2)
    search = discriminant(object_cells(training), regions.search_width)
    look = discriminant(training.close_ups.flatten(0, 1), regions.look_width)
    learner = HeadLearner(settings.model, search, look, workplace.machine, settings.task.clips_with_gradient)
    episodes, validations = (partial(_episode, pool, settings.task) for pool in (training, validation))
    return Job(learner, episodes, validations, {"data": catalogue.fingerprint([*users, *held_out])})


def _pool(
    name: str, users: Sequence[catalogue.User], settings: Settings, workplace: Workplace, families: int, rooms: int
) -> Pool:
    path = workplace.scratch / f"{name}-{settings.seed}-{families}-{rooms}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            pictures, draw = settings.pictures, random(settings.seed, name, 0)
            encode = encoder(settings.model.backbone, workplace.machine)
            videos = [Frames(video) for user in users for thing in user.things for video in thing.videos]
            places = [(frames, number) for frames in videos for number in range(0, len(frames), 10)]
            chosen = [places[index] for index in draw.permutation(len(places))[: min(pictures.photos, 10 * families)]]
            photos = [shrink(frames[number], PHOTO_SIDE) for frames, number in chosen]
            materials = Materials(photos, read_cut_outs(pictures.cut_outs) if pictures.cut_outs else ())
            Pool.make(materials, encode, families, rooms, int(draw.integers(1 << 30))).save(path)
    return Pool.load(path)


def _episode(pool: Pool, task: Task, number: int, seed: int) -> Episode:
    draw = random(seed, "episode", number)
    objects = pool.close_ups[draw.permutation(len(pool.close_ups))[: task.families]].flatten(0, 1)
    objects = objects[draw.permutation(len(objects))][:, draw.permutation(VIEWS)]
    shots, taught = int(draw.integers(1, VIEWS - 1)), int(draw.integers(2, len(objects) * (VARIANTS - 1) // VARIANTS))
    room = int(draw.integers(len(pool.shares)))
    scenes = pool.fine[room], pool.coarse[room], pool.shares[room]
    return Episode(objects[:, :shots], objects[:, shots:], taught, *scenes, teaching_scenes(draw))

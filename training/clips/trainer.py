"""Puts data, network and recipe together for the loop."""

from collections.abc import Sequence

import numpy as np

from whatsit.training.clips.episodes import ClipEpisodes, Episode, can_train
from whatsit.training.clips.learner import ClipLearner
from whatsit.training.clips.network import Network
from whatsit.training.clips.settings import Settings
from whatsit.training.data.catalogue import User, all_videos, fingerprint
from whatsit.training.data.check import check_frames
from whatsit.training.data.layout import DataSet
from whatsit.training.data.samplers import falls_back
from whatsit.training.data.transforms import build_transform
from whatsit.training.errors import DataError
from whatsit.training.job import Job, Workplace

__all__ = ["Settings", "prepare"]


def prepare(settings: Settings, workplace: Workplace) -> Job[Episode]:
    description, sampling = settings.model, settings.sampling
    everyone, held_out = DataSet(workplace.data, workplace.scratch, 2 * description.input_size).for_training()
    users, validators = ([user for user in group if can_train(user)] for group in (everyone, held_out))
    _check_suits(users, settings, workplace)
    if workplace.check:
        check_frames(users + validators)
    things = [thing for user in users for thing in user.things]
    from_clean = sum(falls_back(thing, sampling.support) for thing in things)
    if workplace.machine.leads:
        held = sum(len(user.things) for user in validators)
        print(f"Training on {len(things)} objects, validating on {held or 'none: the last weights are kept'}.")
        if from_clean:
            print(f"{from_clean} of them have under two clutter videos, and are taught from their clean ones.")
    return Job(
        ClipLearner(Network(description, workplace.machine), settings.learning, build_transform(sampling.augment)),
        ClipEpisodes(users, sampling, description),
        ClipEpisodes(validators, sampling, description, support_sampler="uniform") if validators else None,
        {"data": fingerprint(everyone + held_out), "objects": len(things), "taught_from_clean": from_clean},
    )


def _check_suits(users: Sequence[User], settings: Settings, workplace: Workplace) -> None:
    if not users:
        raise DataError(
            "too_little_data",
            f"{workplace.data} is too small to train on. A user needs two objects, and one of them two different "
            "videos or photos, because support and query never share one.",
        )
    learning = settings.learning
    if (learning.support_boxes or learning.query_boxes) and all(np.isnan(v.boxes).all() for v in all_videos(users)):
        raise DataError(
            "no_boxes",
            f"This recipe needs boxes, and {workplace.data} has none. ORBIT's are in annotations/train/<video>.json.",
        )

"""An episode: some of one user's objects, with support clips and query clips from different videos."""

from collections.abc import Sequence
from dataclasses import dataclass

from whatsit.model.checkpoint import Description
from whatsit.training.clips.settings import Sampling
from whatsit.training.data.catalogue import User, Video
from whatsit.training.data.loading import Clip, Clips, load_clips
from whatsit.training.data.samplers import ClipSampler, divide_videos, sample_clips, some
from whatsit.training.seeds import Random, random


@dataclass(frozen=True)
class Episode:
    support: Clips
    query: Clips


def can_train(user: User) -> bool:
    return len(user.things) > 1 and any(len(thing.videos) > 1 for thing in user.things)


@dataclass(frozen=True)
class ClipEpisodes:
    """Users take turns, in a new order each round."""

    users: Sequence[User]
    sampling: Sampling
    description: Description
    support_sampler: ClipSampler = "random"

    def __call__(self, number: int, seed: int) -> Episode:
        size, length = self.description.input_size, self.description.clip_length
        support, query = self.plan(number, seed)
        return Episode(load_clips(support, size, length), load_clips(query, size, length))

    def plan(self, number: int, seed: int) -> tuple[list[Clip], list[Clip]]:
        sampling = self.sampling
        round_, turn = divmod(number, len(self.users))
        user = self.users[random(seed, "users", round_).permutation(len(self.users))[turn]]
        rng = random(seed, "episode", number)
        support: list[Clip] = []
        query: list[Clip] = []
        while not query:  # An object with a single video can only be a distractor.
            support = []
            for label, thing in enumerate(some(user.things, sampling.least_objects, sampling.most_objects, rng)):
                teaching, testing = divide_videos(thing, sampling.support, rng)
                for video in some(teaching, 1, sampling.support_videos, rng):
                    support += self._clips(video, label, self.support_sampler, rng)
                for video in some(testing, 1, sampling.query_videos, rng):
                    query += self._clips(video, label, "random", rng)
        return support, [query[index] for index in rng.permutation(len(query))]

    def _clips(self, video: Video, label: int, sampler: ClipSampler, rng: Random) -> list[Clip]:
        video = video.thinned(self.sampling.subsample)
        seed = int(rng.integers(2**62))
        chosen = sample_clips(sampler, len(video), seed, self.description.clip_length, self.sampling.clips)
        return [Clip(video, frames, label) for frames in chosen]

"""Running one task: teach its objects, then show each query video frame by frame."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from whatsit.model.answer import Answer
from whatsit.model.errors import MediaError
from whatsit.model.example import Example
from whatsit.model.media.reading import is_video, read_photo, read_recording
from whatsit.model.media.recording import Recording
from whatsit.model.picture import Picture
from whatsit.training.data.catalogue import Indices, Video
from whatsit.training.data.folders import pictures
from whatsit.training.data.loading import Frames
from whatsit.training.data.samplers import sample_clips
from whatsit.training.errors import DataError
from whatsit.training.evaluation.metrics import Outcome, judge
from whatsit.training.evaluation.subject import Personalised, Subject
from whatsit.training.evaluation.tasks import Query, Task, Teaching
from whatsit.training.seeds import derive


@dataclass(frozen=True)
class TaskResult:
    task: Task
    outcomes: tuple[Outcome, ...]
    macs: int


@dataclass(frozen=True)
class Runner:
    subject: Subject
    teaching: Teaching
    clip_length: int
    pool: Executor

    def run(self, task: Task) -> TaskResult:
        taught = self.teach(task)
        # A user's first task also shows each video to someone who has taught the other half of the objects.
        halves: dict[range, Personalised] = {}
        if task.number == 0 and (count := len(task.names)) > 1:
            halves = {labels: taught.only(labels) for labels in (range(0, count, 2), range(1, count, 2))}

        def outcome(query: Query) -> Outcome:
            untaught = [answer for half in halves.items() for answer in self._untaught_answers(query, *half)]
            return judge(query, self.answers(taught, query), untaught)

        return TaskResult(task, tuple(self.pool.map(outcome, task.queries)), taught.macs)

    def _untaught_answers(self, query: Query, labels: range, half: Personalised) -> list[Answer]:
        """For the frames that show an object, but none of this half."""
        ids = set(map(str, labels))
        counts = [bool(truth.shown) and ids.isdisjoint({*truth.shown, *truth.unjudged}) for truth in query.truths]
        return list(compress(self.answers(half, query), counts)) if any(counts) else []

    def teach(self, task: Task) -> Personalised:
        example = partial(self._example, seed=task.seed)
        pending = [self.pool.map(example, videos) for videos in task.support]
        return self.subject.teach([list(examples) for examples in pending], self.pool)

    def _example(self, video: Video, seed: int) -> Example:
        teaching, seed = self.teaching, derive(seed, video.name)
        if video.source and (len(video) == 1 or (teaching.sampler == "uniform" and teaching.subsample == 1)):
            try:
                return Example(read_recording(video.source))  # Just as an upload is read.
            except MediaError as error:
                raise DataError("bad_file", f"{video.source}: {error}") from None
        if teaching.sampler == "uniform":
            return Example(Recording.from_frames(Frames(video), seed))
        sampler = partial(sample_clips, teaching.sampler, length=self.clip_length)
        return Example(Recording.from_frames(Frames(video), seed, sampler=sampler))

    def answers(self, taught: Personalised, query: Query) -> list[Answer]:
        source = query.video.source
        if source and not is_video(source):
            return [taught.photo(read_photo(source, self.subject.photo_side))]
        runs = [np.arange(query.scored[-1] + 1)] if query.scene else windows(query.scored, self.clip_length)
        frames = self._frames(query.video, np.concatenate(runs))
        scored = set(query.scored)
        return [
            answer
            for run in runs
            for index, answer in zip(run, taught.stream(next(frames) for _ in run), strict=True)
            if index in scored
        ]

    def _frames(self, video: Video, indices: Indices) -> Iterator[Picture]:
        side = self.subject.frame_side
        if not video.source:
            return (read_photo(Path(video.path(index)), side) for index in indices)
        wanted = set(video.numbers[indices])
        return (frame for number, frame in enumerate(pictures(video.source, side), 1) if number in wanted)


def windows(scored: Indices, length: int) -> list[Indices]:
    """The scored frames and those in their causal windows, as runs of consecutive frames. No other is looked at."""
    needed = np.unique((scored[:, None] - np.arange(length)).clip(0))
    return np.split(needed, np.flatnonzero(np.diff(needed) > 1) + 1)

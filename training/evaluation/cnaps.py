"""CNAPs changes the backbone for each user, so the service refuses it. It is evaluated on the trainer's network."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from whatsit.model.answer import Answer, Candidate
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.example import Example
from whatsit.model.media.edges import keep_clips
from whatsit.model.media.reading import read_picture
from whatsit.model.picture import Picture, resize
from whatsit.training.clips.classifiers import Classify
from whatsit.training.clips.film import Weights
from whatsit.training.clips.network import Network, View
from whatsit.training.data.loading import Clips
from whatsit.training.evaluation.macs import count_macs
from whatsit.training.evaluation.subject import Personalised
from whatsit.training.machine import Device, Machine, choose_device

_FRAMES_AT_ONCE = 32


class Cnaps:
    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        self._description = checkpoint.description
        self._network = Network.restored(checkpoint, Machine(choose_device(device)))
        self._lock = threading.Lock()  # A pass puts the task's weights into the backbone while it lasts.
        self.frame_side = self.photo_side = 2 * self._description.input_size

    def teach(self, objects: Sequence[Sequence[Example]], pool: Executor) -> Personalised:
        clips = [
            (clip, label)
            for label, examples in enumerate(objects)
            for kept in pool.map(self._kept_clips, examples)
            for clip in kept
        ]
        view = self._view([clip for clip, _ in clips], [label for _, label in clips])
        made: list[tuple[Weights, Classify]] = []

        def personalise() -> None:
            support = self._network.study(view, max(1, _FRAMES_AT_ONCE // self._description.clip_length))
            made.append((support.weights, self._network.classify(support)))

        macs = count_macs(personalise)

        def stream(frames: Iterable[Picture]) -> Iterator[Answer]:
            return self._stream(iter(frames), *made[0])

        def only(labels: Sequence[int]) -> Personalised:
            return self.teach([objects[label] for label in labels], pool)

        return Personalised(lambda picture: next(stream([picture])), stream, macs, only)

    def _kept_clips(self, example: Example) -> list[list[Picture]]:
        description = self._description
        clips = [[read_picture(frame, description.input_size) for frame in clip] for clip in example.recording.clips]
        kept = keep_clips(clips)[0] if description.edge_filter else range(len(clips))
        return [clips[index][: description.clip_length] for index in kept]

    def _view(self, clips: Sequence[Sequence[Picture]], labels: Sequence[int]) -> View:
        size, steps = self._description.input_size, np.arange(self._description.clip_length)
        frames = np.stack([resize(frame, size, size) for clip in clips for frame in clip])
        lengths = np.array([len(clip) for clip in clips])[:, None]
        index = lengths.cumsum(0) - lengths + np.minimum(steps, lengths - 1)
        return View(Clips(frames, np.full((len(frames), 4), np.nan, np.float32), index, np.array(labels, np.int64)))

    def _stream(self, frames: Iterator[Picture], weights: Weights, classify: Classify) -> Iterator[Answer]:
        length = self._description.clip_length
        window: deque[Tensor] = deque(maxlen=length)
        while pictures := list(islice(frames, _FRAMES_AT_ONCE)):
            view = self._view([[picture] for picture in pictures], [0] * len(pictures))
            with self._lock, torch.no_grad():
                means = []
                for feature in self._network.encode_set(view, weights, _FRAMES_AT_ONCE):
                    window.extend([feature] * (1 if window else length))
                    means.append(torch.stack(list(window)).mean(0))
                chances = classify(torch.stack(means)).softmax(1).cpu().numpy()
            for row in chances:
                ranked = enumerate(np.argsort(-row, kind="stable"))
                yield Answer(tuple(Candidate(str(label), float(row[label]), not rank, None) for rank, label in ranked))

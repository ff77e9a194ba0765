"""What is being evaluated. A checkpoint that the service can serve goes through the service's `Recognizer`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from whatsit.model.answer import Answer
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.example import Example
from whatsit.model.picture import Picture
from whatsit.model.recognizer import Recognizer
from whatsit.training.evaluation.macs import PassCosts
from whatsit.training.machine import Device


@dataclass(frozen=True)
class Personalised:
    """One task's recogniser. An answer ranks every object, and an object's id is its label in decimal."""

    photo: Callable[[Picture], Answer]
    stream: Callable[[Iterable[Picture]], Iterator[Answer]]
    """Consecutive frames, from an empty window."""
    macs: int
    only: Callable[[Sequence[int]], Personalised]
    """The recogniser of someone who has taught just these of the objects. It numbers them afresh."""


class Subject(Protocol):
    frame_side: int
    photo_side: int

    def teach(self, objects: Sequence[Sequence[Example]], pool: Executor) -> Personalised: ...


class Served:
    def __init__(self, checkpoint: str, device: Device, cache_dir: Path | None) -> None:
        self._passes: list[tuple[str, tuple[int, ...]]] | None = None
        self._recognizer = Recognizer(checkpoint, cache_dir=cache_dir, device=device, on_pass=self._note)
        self._cost = PassCosts(Checkpoint.load(checkpoint))
        self.frame_side, self.photo_side = self._recognizer.frame_side, self._recognizer.photo_side

    def teach(self, objects: Sequence[Sequence[Example]], pool: Executor) -> Personalised:
        """No other task may be under way, or its passes would be counted too."""
        self._passes = []
        features = [learnt.features for learnt in pool.map(self._recognizer.learn, objects)]
        personalised = self._remember(features)
        passes, self._passes = self._passes, None
        return replace(personalised, macs=sum(self._cost(*one) for one in passes))

    def _remember(self, features: Sequence[bytes]) -> Personalised:
        recognizer, top = self._recognizer, len(features)
        memory = recognizer.remember({str(label): one for label, one in enumerate(features)})

        def stream(frames: Iterable[Picture]) -> Iterator[Answer]:
            watcher = recognizer.watch()
            return (watcher.see(memory, frame, top=top) for frame in frames)

        def only(labels: Sequence[int]) -> Personalised:
            return self._remember([features[label] for label in labels])

        return Personalised(lambda picture: recognizer.recognize(memory, picture, top=top), stream, 0, only)

    def _note(self, network: str, shape: tuple[int, ...]) -> None:
        if self._passes is not None:
            self._passes.append((network, shape))

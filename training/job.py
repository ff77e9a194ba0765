"""What the training loop needs to know of the thing that it trains."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from whatsit.model.checkpoint import Checkpoint
from whatsit.training.machine import Machine

type Episodes[E] = Callable[[int, int], E]
"""(number, seed) to an episode. Called ahead of time on several threads, so it must not use a global generator."""


class Learner[E](nn.Module, ABC):
    """The loop sets `train()` or `eval()`, and seeds torch's generator, before each episode."""

    @abstractmethod
    def losses(self, episode: E) -> Iterator[Tensor]:
        """Terms that add up to the episode's loss. Each is back-propagated, and its graph freed, before the next."""

    @abstractmethod
    def score(self, episode: E) -> float:
        """How well a validation episode went; higher is better. Called without gradients."""

    @abstractmethod
    def export(self) -> Checkpoint:
        """The loop fills in the description's `training` record."""

    def rates(self) -> list[tuple[list[nn.Parameter], float]]:
        """The parameters to train, in groups, each with its multiple of the schedule's learning rate."""
        return [([parameter for parameter in self.parameters() if parameter.requires_grad], 1.0)]


@dataclass(frozen=True)
class Job[E]:
    learner: Learner[E]
    episodes: Episodes[E]
    validation: Episodes[E] | None = None
    """Without it, the last weights are kept."""
    facts: dict[str, Any] = field(default_factory=dict)
    """JSON about the data, for the checkpoint's record. A run resumes only where these are the same."""
    starts_trained: bool = False
    """If so, the first weights are kept unless later ones validate better."""
    finish: Callable[[Checkpoint], Checkpoint] = lambda checkpoint: checkpoint
    """Is given the weights that are kept, and gives the checkpoint to write."""


@dataclass(frozen=True)
class Workplace:
    """What a trainer's `prepare(recipe, workplace) -> Job` is given beside its recipe."""

    data: Path
    scratch: Path
    """A folder that outlasts a kill, and goes when the run ends."""
    machine: Machine
    check: bool = True
    """Whether to look for bad frames first."""

"""The two projections and FEAT, and their losses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from whatsit.model.checkpoint import Checkpoint, Description, head_independent_tensors
from whatsit.model.networks.build import tensors_of
from whatsit.model.networks.cells import FINE_WIDTHS, Projection, doubled
from whatsit.model.networks.feat import Feat
from whatsit.model.similarity import logits
from whatsit.training.head.start import Start, trained
from whatsit.training.job import Learner
from whatsit.training.lite import encode_all, random_subset, with_gradient
from whatsit.training.machine import Machine

FINE = sum(FINE_WIDTHS)
SEARCH_SCALE = 12.0
BACKGROUND_WEIGHT = 4.0


@dataclass(frozen=True)
class Episode:
    support: Tensor
    """(objects, shots, taps)."""
    queries: Tensor
    """(objects, views, taps)."""
    taught: int
    """The first objects are the user's. The rest, their look-alikes among them, must score low."""
    fine: Tensor
    coarse: Tensor
    shares: Tensor
    """One room of the pool."""
    teaches: Tensor
    """(scenes, scenes): from which other scenes each scene's prototypes come."""


class Standardised(nn.Module):
    """A projection, with its inputs and weights on a scale where one learning rate suits them all."""

    mean: Tensor
    gain: Tensor

    def __init__(self, start: Start) -> None:
        super().__init__()
        self.register_buffer("mean", start.mean)
        self.register_buffer("gain", (start.weights.std() / start.spread)[:, None])
        self.weights = nn.Parameter(start.weights / start.weights.std())

    def matrix(self) -> Tensor:
        """Features sum to zero, so that FEAT's LayerNorm changes no cosine until it is trained."""
        return (self.weights - self.weights.mean(1, keepdim=True)) * self.gain

    def projection(self) -> Projection:
        matrix = self.matrix()
        projection = Projection(matrix.shape[1])
        weights = {"fine.weight": matrix[:FINE].T, "coarse.weight": matrix[FINE:].T, "fine.bias": -self.mean @ matrix}
        projection.load_state_dict(weights)
        return projection


class HeadLearner(Learner[Episode]):
    def __init__(self, description: Description, search: Start, look: Start, machine: Machine, clips: int) -> None:
        super().__init__()
        self.description, self.machine, self.clips_with_gradient = description, machine, clips
        self.search, self.look = Standardised(search), Standardised(look)
        self.frozen = head_independent_tensors()
        self.background = nn.Parameter(torch.tensor(7.0))
        self.adapter = Feat(look.weights.shape[1], output_dropout=0.1)
        nn.init.zeros_(self.adapter.output.weight)
        nn.init.zeros_(self.adapter.output.bias)

    @classmethod
    def resuming(cls, checkpoint: Checkpoint, samples: Tensor, machine: Machine, clips: int) -> Self:
        """With a checkpoint's head. `samples` are some (samples, taps) of the data."""
        search, look = (trained(checkpoint.part(name), samples) for name in ("search", "look"))
        learner = cls(checkpoint.description, search, look, machine, clips)
        learner.adapter.load_state_dict({name: torch.tensor(one) for name, one in checkpoint.part("adapter").items()})
        learner.frozen = {name: checkpoint.tensors[name] for name in learner.frozen}
        return learner

    def rates(self) -> list[tuple[list[nn.Parameter], float]]:
        return [
            ([self.search.weights, self.background], 1),
            ([self.look.weights], 0.7),
            ([*self.adapter.parameters()], 0.003),
        ]

    def losses(self, episode: Episode) -> Iterator[Tensor]:
        yield self._look_loss(episode)
        yield self._search_loss(episode)

    def score(self, episode: Episode) -> float:
        return -float(sum(self.losses(episode)))

    def export(self) -> Checkpoint:
        """Half precision keeps the file small, and is finer than the bf16 that serves it."""
        networks = {"search": self.search.projection(), "look": self.look.projection(), "adapter": self.adapter}
        halved = {name: tensor.astype("float16") for name, tensor in tensors_of(**networks).items()}
        return Checkpoint(self.description, halved | self.frozen)

    def _look_loss(self, episode: Episode) -> Tensor:
        """Every right pair must outscore every wrong pair, not only its own query's: one threshold serves them all."""
        matrix, device = self.look.matrix(), self.machine.device

        def embed(taps: Tensor) -> Tensor:
            centred = functional.dropout(taps.to(device) - self.look.mean, 0.2, self.training)
            with self.machine.autocast():
                return functional.normalize((centred @ matrix).float(), dim=-1)

        support = episode.support[: episode.taught].flatten(0, 1)
        features = encode_all(lambda chosen: embed(support[chosen]), len(support), len(support))
        if self.training:
            subset = random_subset(len(support), self.clips_with_gradient)
            features = with_gradient(features, lambda chosen: embed(support[chosen]), subset)
        prototypes = functional.normalize(torch.unflatten(features, 0, (episode.taught, -1)).mean(1), dim=-1)
        scores = logits(
            embed(episode.queries.flatten(0, 1)),
            self.adapter(prototypes * prototypes.shape[1] ** 0.5),
            self.description,
        )
        right = torch.eye(len(episode.queries), episode.taught, device=device).bool()
        right = right.repeat_interleave(episode.queries.shape[1], 0)
        wrong = scores.masked_fill(right, -1e4).logsumexp(1)
        return functional.softplus(wrong[None] - scores[right][:, None]).mean()

    def _search_loss(self, episode: Episode) -> Tensor:
        """Each cell names its thing, by prototypes from other scenes, or the background."""
        fine, coarse, shares, teaches = (
            part.to(self.machine.device) for part in (episode.fine, episode.coarse, episode.shares, episode.teaches)
        )
        matrix = self.search.matrix()
        with self.machine.autocast():
            kind = fine.dtype if torch.is_autocast_enabled(fine.device.type) else matrix.dtype
            cells = fine.to(kind) @ matrix[:FINE] + doubled(coarse.to(kind) @ matrix[FINE:])
        cells = functional.normalize(cells.flatten(1, 2).float() - self.search.mean @ matrix, dim=-1)
        seen = shares**2 @ cells / ((shares**2).sum(-1, keepdim=True) + 0.3)  # (scenes, things, width)
        prototypes = torch.einsum("st,tkw->skw", teaches, seen)
        known = prototypes.norm(dim=-1)[:, None] > 0.2
        scores = SEARCH_SCALE * cells @ functional.normalize(prototypes, dim=-1).transpose(1, 2) - 1e4 * ~known
        chances = torch.cat([scores, self.background.expand(*cells.shape[:2], 1)], -1).log_softmax(-1)
        targets = shares.transpose(1, 2) * known
        weights = targets / (targets.sum(1, keepdim=True) + 2) ** 0.7  # So that small things count nearly as much.
        on_things = (weights * chances[..., :-1]).sum() / weights.sum().clamp(min=1e-6)
        on_ground = torch.mean((1 - targets.sum(-1)) * chances[..., -1])
        return torch.neg(on_things + BACKGROUND_WEIGHT * on_ground)

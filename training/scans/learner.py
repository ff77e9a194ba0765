"""The backbone, its head and the verifier, trained on the very scores that a search, a look and a check give."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks
from whatsit.model.regions.crops import pooling
from whatsit.model.similarity import logits, unit
from whatsit.model.tuning import Matching
from whatsit.training.job import Learner
from whatsit.training.lite import encode_all, random_subset, with_gradient
from whatsit.training.losses import SEARCH_SCALE, cell_loss, one_threshold_loss
from whatsit.training.machine import Machine
from whatsit.training.scans.episodes import FAMILY, QUERIES, SHOTS, Episode
from whatsit.training.scans.updates import LowRank, Shifts, Weights

PAIRS_SCALE = 25.0
"""About the weight that the calibrators give to matching patches."""
UNMASKED = 0.2
"""The share of queries that are pooled whole, since a look finds only roughly which cells are the thing."""


class ScansLearner(Learner[Episode]):
    def __init__(self, start: Checkpoint, machine: Machine, rank: int, clips: int, kept_share: float) -> None:
        """It is validated and exported with only `kept_share` of what it has learnt (Wortsman et al., CVPR 2022)."""
        super().__init__()
        assert start.description.regions
        self.start, self.regions, self.machine = start, start.description.regions, machine
        self.clips_with_gradient, self.kept_share = clips, kept_share
        built = build_networks(start)
        self.networks = {  # In a plain dict, so that they stay in evaluation mode and out of the saved state.
            name: built[name][0].requires_grad_(False).to(machine.device) for name in ("look", "verifier", "adapter")
        }
        look, verifier, adapter = (dict(network.named_parameters()) for network in self.networks.values())
        blocks = {name: one for name, one in verifier.items() if ".blocks." in name and one.ndim == 2}
        self.look, self.adapter = Shifts({**look}), Shifts({**adapter})
        self.verifier = LowRank({**blocks}, rank)
        self.projection = Shifts({name: one for name, one in verifier.items() if name.startswith("projection.")})
        self.background = nn.Parameter(torch.tensor(7.0))

    def rates(self) -> list[tuple[list[nn.Parameter], float]]:
        shifts = [one for part in (self.look, self.adapter, self.projection) for one in part.parameters()]
        return [([*shifts, self.background], 1), ([*self.verifier.parameters()], 1)]

    def losses(self, episode: Episode) -> Iterator[Tensor]:
        device, share = self.machine.device, 1 if self.training else self.kept_share
        crops, inside, scenes, shares = (torch.from_numpy(part).to(device) for part in vars(episode).values())
        whole = (torch.rand(*inside.shape[:2], 1) < UNMASKED).numpy()
        whole[:, :SHOTS] = False
        weights = torch.from_numpy(pooling(episode.inside.clip(whole))).float().to(device)
        shots = int(torch.randint(1, SHOTS + 1, ()))
        right = torch.eye(len(crops), device=device).bool().repeat_interleave(QUERIES, 0)
        tuning, description = self.regions.matching, self.start.description

        def matching_loss(cells: Tensor, prototypes: Tensor, patches: Tensor, temperature: float) -> Tensor:
            queries = _pooled(cells, weights)[:, SHOTS:].flatten(0, 1)
            pairs = PAIRS_SCALE * paired(unit(patches), weights, shots, temperature, tuning)
            within = right[: FAMILY * QUERIES, :FAMILY].repeat(len(crops) // FAMILY, 1)
            return one_threshold_loss(logits(queries, prototypes, description), right) + one_threshold_loss(
                pairs, within
            )

        def prototypes_of(cells: Tensor) -> Tensor:
            return unit(_pooled(cells, weights)[:, :shots].mean(1))

        look, width = self.look(share), self.regions.search_width
        searched, looked = self._encode("look", look, crops).tensor_split([width], -1)
        raw = prototypes_of(looked) * looked.shape[-1] ** 0.5
        adapted = functional_call(self.networks["adapter"], self.adapter(share), raw)
        sought = SEARCH_SCALE * unit((inside[..., None] ** 2 * searched)[:, :shots].sum((1, 2))).T
        in_crops = inside[:, SHOTS:].flatten(0, 1)[..., None] * right[:, None]
        yield (
            matching_loss(looked, adapted, looked, tuning.temperatures[1])
            + cell_loss(self._run("look", look, scenes)[..., :width] @ sought, shares, self.background)
            + cell_loss(searched[:, SHOTS:].flatten(0, 1) @ sought, in_crops, self.background) / 2
        )

        cells = self._encode("verifier", self.verifier(share) | self.projection(share), crops)
        yield matching_loss(cells, prototypes_of(cells), cells[..., -tuning.verifier_width :], tuning.temperatures[0])

    def score(self, episode: Episode) -> float:
        return -float(sum(self.losses(episode)))

    @torch.no_grad()
    def export(self) -> Checkpoint:
        """Half precision keeps the file small, and is finer than the bf16 that serves it."""
        share = self.kept_share
        tensors = self.look(share) | {f"adapter.{name}": one for name, one in self.adapter(share).items()}
        tensors |= {name.replace("projection", "verifier"): one for name, one in self.projection(share).items()}
        for name, factors in self.verifier.factors(share).items():
            tensors |= {f"low_rank.{name}.{part}": one for part, one in zip(("up", "down"), factors, strict=True)}
        halved = {name: tensor.half().cpu().numpy() for name, tensor in tensors.items()}
        return replace(self.start, tensors=self.start.tensors | halved)

    def _run(self, network: str, weights: Weights, pictures: Tensor) -> Tensor:
        """(pictures, cells, width)."""
        with self.machine.autocast():
            cells: Tensor = functional_call(self.networks[network], weights, pictures)
        return cells.flatten(1, -2).float()

    def _encode(self, network: str, weights: Weights, crops: Tensor) -> Tensor:
        """(objects, shots + queries, cells, width). By LITE, only some of the shots pass gradients back."""
        run, support = partial(self._run, network, weights), crops[:, :SHOTS].flatten(0, 1)
        taught = encode_all(lambda chosen: run(support[chosen]), len(support), len(support))
        if self.training:
            subset = random_subset(len(support), self.clips_with_gradient)
            taught = with_gradient(taught, lambda chosen: run(support[chosen]), subset)
        parts = taught, run(crops[:, SHOTS:].flatten(0, 1))
        return torch.cat([torch.unflatten(part, 0, (len(crops), -1)) for part in parts], 1)


def _pooled(cells: Tensor, weights: Tensor) -> Tensor:
    return unit((weights[..., None] * cells).sum(-2))


def paired(patches: Tensor, weights: Tensor, shots: int, temperature: float, tuning: Matching) -> Tensor:
    """(queries, `FAMILY`): a check's `paired` with gradients, for each query and each member of its family."""
    patches, weights = (torch.unflatten(part, 0, (-1, FAMILY)) for part in (patches, weights))
    taught, seen = patches[:, :, :shots], patches[:, :, SHOTS:].flatten(1, 2)
    taught = taught + (taught.sign() / taught.shape[-1] ** 0.5 - taught).detach()
    cosines = torch.einsum("fovtw,fqsw->fqovts", taught, seen)
    mutual = (cosines / temperature).softmax(-1) * (cosines / temperature).softmax(-2)
    on_object = (weights / weights.amax(-1, keepdim=True) / tuning.core).clamp(max=1)[:, None, :, :shots, :, None]
    by_view = (mutual * functional.relu(cosines) * on_object).sum(-2)
    best = by_view.topk(min(shots, tuning.best_views), -2).values.mean(-2)
    return (best * weights[:, :, SHOTS:].flatten(1, 2)[:, :, None]).sum(-1).flatten(0, 1)

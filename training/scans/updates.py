"""Trained changes to a network whose own weights stay as they are."""

import torch
from torch import Tensor, nn

Weights = dict[str, Tensor]


class Shifts(nn.Module):
    """A change to every number of some weights, as a share of its neighbours' size, so that one rate suits all."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._start = weights
        self._sizes = {name: _size(weight) for name, weight in weights.items()}
        self.shifts = nn.ParameterList(torch.zeros_like(weight) for weight in weights.values())

    def forward(self, share: float) -> Weights:
        changes = zip(self._start.items(), self.shifts, strict=True)
        return {name: weight.addcmul(self._sizes[name], shift, value=share) for (name, weight), shift in changes}


def _size(weight: Tensor) -> Tensor:
    """Of each filter of a convolution, of each input's weights in a linear layer, and of a whole vector."""
    return weight.square().mean((1, 2, 3) if weight.ndim == 4 else 0, keepdim=True).sqrt()


class LowRank(nn.Module):
    """LoRA (Hu et al., ICLR 2022): each matrix changes by the product of two thin ones."""

    def __init__(self, weights: Weights, rank: int) -> None:
        super().__init__()
        self._start = weights
        self.ups = nn.ParameterList(torch.zeros(len(weight), rank) for weight in weights.values())
        self.downs = nn.ParameterList(torch.randn(rank, weight.shape[1]) / rank**0.5 for weight in weights.values())

    def factors(self, share: float) -> dict[str, tuple[Tensor, Tensor]]:
        parts = zip(self._start.items(), self.ups, self.downs, strict=True)
        return {name: (share * up, weight.std() * down) for (name, weight), up, down in parts}

    def forward(self, share: float) -> Weights:
        return {name: self._start[name].addmm(up, down) for name, (up, down) in self.factors(share).items()}

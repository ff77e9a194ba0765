"""LITE (Bronskill et al., NeurIPS 2021): back-propagate through a few support examples, and use the value of all."""

from collections.abc import Callable

import torch
from torch import Tensor

Encode = Callable[[Tensor], Tensor]
"""From the indices of support examples, (n,), to their features, (n, ...)."""


@torch.no_grad()
def encode_all(encode: Encode, count: int, batch: int) -> Tensor:
    """The features of all N examples, with no graph, `batch` at a time."""
    return torch.cat([encode(indices) for indices in torch.split(torch.arange(count), batch)])


def with_gradient(features: Tensor, encode: Encode, chosen: Tensor) -> Tensor:
    """`features` (N, ...), unchanged in value, whose gradient flows through the H `chosen` alone, scaled by N / H.

    Over subsets drawn uniformly, the gradient's mean is the exact one. Only the support's share is scaled: scaling the
    loss instead would inflate the gradient that reaches the query and the head.
    """
    live = encode(chosen)
    return features.index_add(0, chosen.to(features.device), live - live.detach(), alpha=len(features) / len(chosen))


def random_subset(count: int, size: int) -> Tensor:
    """Drawn from torch's generator, which the training loop seeds for each episode."""
    return torch.randperm(count)[:size]

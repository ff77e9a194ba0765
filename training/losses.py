"""The losses of recognition by regions."""

import torch
from torch import Tensor
from torch.nn import functional

SEARCH_SCALE = 12.0
BACKGROUND_WEIGHT = 4.0


def one_threshold_loss(scores: Tensor, right: Tensor) -> Tensor:
    """Both are (queries, objects). Every right pair must outscore every wrong one, and not only its own query's."""
    wrong = scores.masked_fill(right, -1e4).logsumexp(1)
    return functional.softplus(wrong[None] - scores[right][:, None]).mean()


def cell_loss(scores: Tensor, shares: Tensor, background: Tensor) -> Tensor:
    """Both are (pictures, cells, objects). Each cell must name the objects that cover it, or else the background."""
    chances = torch.cat([scores, background.expand(*scores.shape[:2], 1)], -1).log_softmax(-1)
    weights = shares / (shares.sum(1, keepdim=True) + 2) ** 0.7  # So that small things count nearly as much.
    on_things = (weights * chances[..., :-1]).sum() / weights.sum().clamp(min=1e-6)
    on_ground = torch.mean((1 - shares.sum(-1)) * chances[..., -1])
    return torch.neg(on_things + BACKGROUND_WEIGHT * on_ground)

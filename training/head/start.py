"""Where training starts: from a trained head, or from the directions in which objects differ more than their views."""

from dataclasses import dataclass

import torch
from torch import Tensor

from whatsit.model.networks.cells import COARSE_WIDTHS, FINE_WIDTHS, doubled
from whatsit.model.tensors import Tensors
from whatsit.training.head.pool import Pool

SHRINKAGE = 0.3
"""Keeps the directions that made-up objects seldom use, and real ones do, from being blown up."""
ROOMS = 200
CELLS_A_THING = 12


@dataclass(frozen=True)
class Start:
    """A projection is `(taps - mean) / spread @ weights`."""

    mean: Tensor
    spread: Tensor
    weights: Tensor


def discriminant(samples: Tensor, width: int) -> Start:
    """Linear discriminant analysis of (objects, samples, taps)."""
    flat = samples.flatten(0, 1)
    mean, spread = flat.mean(0), _spread(flat)
    total = ((flat - mean) / spread).T.cov()
    within = ((samples - samples.mean(1, keepdim=True)).flatten(0, 1) / spread).T.cov()
    identity = torch.eye(len(mean))
    whiten = torch.linalg.solve_triangular(torch.linalg.cholesky(within + SHRINKAGE * identity), identity, upper=False)
    directions = torch.linalg.eigh(whiten @ total @ whiten.T).eigenvectors[:, -width:]
    return Start(mean, spread, whiten.T @ directions)


def trained(projection: Tensors, samples: Tensor) -> Start:
    """A checkpoint's projection, put on the scale of some (samples, taps)."""
    weights = {name: torch.tensor(tensor, dtype=torch.float32) for name, tensor in projection.items()}
    matrix, mean = torch.cat([weights["fine.weight"].T, weights["coarse.weight"].T]), samples.mean(0)
    # The nearest point to the samples' mean that the projection sends to zero.
    mean -= (mean @ matrix + weights["fine.bias"]) @ torch.linalg.pinv(matrix, rtol=1e-3)
    spread = _spread(samples)
    return Start(mean, spread, matrix * spread[:, None])


def _spread(samples: Tensor) -> Tensor:
    """Halfway between each tap's own and its layer's."""
    return torch.cat([(part + part.mean()) / 2 for part in torch.split(samples.std(0), [*FINE_WIDTHS, *COARSE_WIDTHS])])


def object_cells(pool: Pool) -> Tensor:
    """Some cells of each thing, from all of its scenes: (things, cells, taps)."""
    generator = torch.Generator().manual_seed(0)
    samples = []
    for fine, coarse, shares in zip(pool.fine[:ROOMS], pool.coarse, pool.shares, strict=False):
        cells = torch.cat([fine, doubled(coarse)], -1).flatten(0, 2)
        solid = (shares > 0.6).float()
        for chances in (solid / solid.sum(-1, keepdim=True).clamp(min=1)).transpose(0, 1).flatten(1):
            if chances.count_nonzero() >= CELLS_A_THING:
                samples.append(cells[torch.multinomial(chances, CELLS_A_THING, generator=generator)].float())
    return torch.stack(samples)

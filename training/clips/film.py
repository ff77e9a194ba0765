"""CNAPs' adaptation of a frozen backbone to a task (Requeima et al., NeurIPS 2019)."""

import re

import torch
from torch import Tensor, nn

from whatsit.training.errors import RecipeError

TASK_WIDTH = 64
Weights = dict[str, Tensor]
"""Parameters that stand in for the backbone's own, by name."""


class SetEncoder(nn.Module):
    """Normalised frames (n, 3, size, size) -> (n, 64). Their mean over the support set is the task vector.

    It starts untrained, so there are no batch statistics to freeze. Group norm keeps each frame independent of the
    others in its batch, which LITE needs.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv2d(channels, TASK_WIDTH, 3, padding=1),
                    nn.GroupNorm(8, TASK_WIDTH),
                    nn.ReLU(),
                    nn.MaxPool2d(2),
                )
                for channels in (3, *[TASK_WIDTH] * 4)
            )
        )

    def forward(self, frames: Tensor) -> Tensor:
        maps: Tensor = self.stages(frames)
        return maps.mean((2, 3))


class Generator(nn.Module):
    """A task vector to one number a channel, behind a gate that starts nearly shut."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(TASK_WIDTH, TASK_WIDTH), nn.LayerNorm(TASK_WIDTH), nn.ReLU(), nn.Linear(TASK_WIDTH, channels)
        )
        self.gate = nn.Parameter(0.001 * torch.randn(channels))

    def forward(self, task: Tensor) -> Tensor:
        generated: Tensor = self.layers(task)
        return generated * self.gate


def film_places(backbone: nn.Module) -> dict[str, nn.BatchNorm2d]:
    """The batch norms of an EfficientNet's stem, depthwise convolutions and head: 18 in B0."""
    places, before = {}, None
    for name, module in backbone.named_modules():
        if isinstance(module, nn.BatchNorm2d) and before and re.search(r"(^|\.)conv_(stem|dw|head)$", before):
            places[name] = module
        before = name
    return places


class Film(nn.Module):
    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        self.places = film_places(backbone)  # A plain dict, so that the backbone's modules aren't registered twice.
        if not self.places:
            raise RecipeError("bad_recipe", "CNAPs needs an EfficientNet as model.backbone.")
        self.set_encoder = SetEncoder()
        self.scales = nn.ModuleList(Generator(norm.num_features) for norm in self.places.values())
        self.shifts = nn.ModuleList(Generator(norm.num_features) for norm in self.places.values())

    def forward(self, task: Tensor) -> Weights:
        """A scale and shift after a frozen batch norm are folded into its own, so no task's state stays in a module."""
        weights = {}
        for (name, norm), scale, shift in zip(self.places.items(), self.scales, self.shifts, strict=True):
            factor = 1 + scale(task)
            weights[f"{name}.weight"] = norm.weight * factor
            weights[f"{name}.bias"] = norm.bias * factor + shift(task)
        return weights

    def penalty(self) -> Tensor:
        return torch.cat([gate for name, gate in self.named_parameters() if name.endswith(".gate")]).square().sum()

"""The backbone, and the paper's one feature for a whole frame."""

from typing import Any

import timm
import torch
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from whatsit.model.checkpoint import Description
from whatsit.model.errors import CheckpointError
from whatsit.model.hub import TIMM_REVISIONS, downloading, timm_file


def create_backbone(name: str, pretrained: bool = True, **options: Any) -> Any:
    if not timm.is_model(name):
        raise CheckpointError("bad_checkpoint", f"timm has no backbone named {name}.")
    if pretrained and name in TIMM_REVISIONS:
        options["pretrained_cfg_overlay"] = {"file": timm_file(name)}
    with downloading(f"timm/{name}"):
        return timm.create_model(name, pretrained=pretrained, num_classes=0, **options)


class Normalise(nn.Module):
    """Bytes as they are decoded, (n, height, width, 3), to what a backbone takes, (n, 3, height, width)."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, values in (("mean", IMAGENET_DEFAULT_MEAN), ("deviation", IMAGENET_DEFAULT_STD)):
            self.register_buffer(name, 255 * torch.tensor(values).view(1, 3, 1, 1), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        return pictures.permute(0, 3, 1, 2).to(self.mean.dtype).sub_(self.mean).div_(self.deviation)


class Encoder(nn.Module):
    """A frame's feature is the mean of the backbone's last map."""

    def __init__(self, description: Description, pretrained: bool = True) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.backbone = create_backbone(description.backbone, pretrained)
        self.width: int = self.backbone.num_features

    def embed(self, frames: Tensor) -> Tensor:
        """Normalised (n, 3, height, width) -> (n, width)."""
        features: Tensor = self.backbone.forward_features(frames).mean((2, 3))
        return features

    def forward(self, pictures: Tensor) -> Tensor:
        """Bytes (n, height, width, 3) -> (n, width)."""
        return self.embed(self.normalise(pictures))

"""FLITE's detection head: an extra loss that asks a clip's feature where the object is. It is not exported."""

import torch
from torch import Tensor, nn
from torchvision.ops import box_convert, distance_box_iou_loss


class DetectionHead(nn.Module):
    def __init__(self, width: int, clip_length: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, 128),
            nn.BatchNorm1d(128, track_running_stats=False),
            nn.ReLU(),
            nn.Linear(128, 4 * clip_length),
            nn.Sigmoid(),
        )

    def forward(self, features: Tensor, boxes: Tensor) -> Tensor:
        """The mean DIoU loss of features (clips, width) on the frames that have one of `boxes` (clips, length, 4)."""
        known = ~boxes.isnan().any(-1)
        if len(features) < 2 or not known.any():  # Batch norm needs two clips.
            return torch.zeros((), device=features.device)
        guessed = box_convert(self.layers(features).view_as(boxes)[known], "cxcywh", "xyxy")
        loss: Tensor = distance_box_iou_loss(guessed, box_convert(boxes[known], "xywh", "xyxy"), reduction="mean")
        return loss

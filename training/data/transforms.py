"""Augmentation by torchvision's transforms, with one draw for a whole set."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torchvision import tv_tensors
from torchvision.transforms import v2


def build_transform(steps: Sequence[Mapping[str, Any]]) -> Any:
    """Each step is the `name` of a class in `torchvision.transforms.v2`, and its arguments."""
    transforms = []
    for step in steps:
        arguments = dict(step)
        name = str(arguments.pop("name", ""))
        kind = getattr(v2, name, None)
        if not (isinstance(kind, type) and issubclass(kind, v2.Transform)):
            raise ValueError(f"torchvision.transforms.v2 has no transform named {name!r}")
        try:
            transforms.append(kind(**arguments))
        except TypeError as error:
            raise ValueError(f"{name}: {error}") from None
    return v2.Compose(transforms) if transforms else None


def augment(transform: Any, seed: int, frames: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes (n, size, size, 3) and their boxes (n, 4), changed alike. A box that is NaN or leaves the frame is NaN.

    One seed gives one draw, so a set can be changed a batch at a time, and LITE's two passes see the same pixels.
    """
    size = frames.shape[1]
    pixels = tv_tensors.BoundingBoxes(boxes.nan_to_num() * size, format="XYWH", canvas_size=(size, size))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        changed, pixels = transform(tv_tensors.Video(frames.permute(0, 3, 1, 2)), pixels)
    moved = pixels.as_subclass(Tensor) / changed.shape[-1]
    lost = boxes.isnan().any(1) | (moved[:, 2:] <= 0).any(1)
    return changed.as_subclass(Tensor).permute(0, 2, 3, 1).contiguous(), moved.masked_fill(lost[:, None], torch.nan)

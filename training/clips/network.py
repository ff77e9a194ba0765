"""The few-shot network of a description: a backbone, CNAPs' FiLM if it has any, and a classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

from whatsit.model.checkpoint import Checkpoint, Description
from whatsit.model.networks.build import restore, tensors_of
from whatsit.model.networks.encoder import Encoder
from whatsit.training.clips.classifiers import CLASSIFIERS, Classify, Prototypes
from whatsit.training.clips.film import Film, Weights
from whatsit.training.clips.focus import mask_outside
from whatsit.training.clips.folding import fold_norms
from whatsit.training.data.loading import Clips
from whatsit.training.data.transforms import augment
from whatsit.training.lite import encode_all
from whatsit.training.machine import Machine


@dataclass(frozen=True)
class View:
    """A set of clips as the network is to see them. It stays in host memory, as bytes, but for one batch."""

    clips: Clips
    transform: Any = None
    seed: int = 0
    masked: bool = False


@dataclass(frozen=True)
class Batch:
    frames: Tensor
    """(distinct frames, 3, size, size), normalised."""
    index: Tensor
    """(clips, clip length), into `frames`."""
    boxes: Tensor
    """(clips, clip length, 4)"""

    def pool(self, features: Tensor) -> Tensor:
        """A clip's feature is the mean of its frames'. As a product, because indexing's gradient isn't repeatable."""
        features = features.to(self.frames.dtype)
        return nn.functional.one_hot(self.index, len(features)).to(features.dtype).mean(1) @ features


@dataclass(frozen=True)
class Support:
    """What a pass over the whole support set leaves."""

    features: Tensor
    labels: Tensor
    summaries: Tensor | None = None
    """CNAPs' set encoder on each clip."""
    weights: Weights = field(default_factory=dict)


class Embed(nn.Module):
    """`Encoder.embed` as a module's `forward`, which is what `functional_call` runs."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, frames: Tensor) -> Tensor:
        return self.encoder.embed(frames)


class Network(nn.Module):
    def __init__(self, description: Description, machine: Machine, pretrained: bool = True) -> None:
        super().__init__()
        self.description, self.machine = description, machine
        self.encoder = Encoder(description, pretrained).eval()
        if machine.device.type == "cpu":  # A GPU waits for its kernels to be launched, and this would add more.
            fold_norms(self.encoder.backbone)
        self._most_frames = 0
        self.film = None if description.learner == "protonet" else Film(self.encoder.backbone)
        self.classifier = CLASSIFIERS[description.learner](self.encoder.width, description)
        self.encoder.requires_grad_(self.film is None)
        self.to(machine.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def restored(cls, checkpoint: Checkpoint, machine: Machine) -> Self:
        network = cls(checkpoint.description, machine, pretrained=not checkpoint.part("encoder"))
        for name, part in network.parts().items():
            if name != "encoder" or checkpoint.part(name):
                restore(part, checkpoint.part(name))
        return network.eval()

    def parts(self) -> dict[str, nn.Module]:
        if isinstance(self.classifier, Prototypes):
            return {"encoder": self.encoder, "adapter": self.classifier.adapter}
        assert self.film
        return {"encoder": self.encoder, "film": self.film, "classifier": self.classifier}

    def export(self) -> Checkpoint:
        return Checkpoint(self.description, tensors_of(**self.parts()))

    def train(self, mode: bool = True) -> Self:
        """Batch norm's statistics stay frozen. Its scale and shift still train."""
        super().train(mode)
        self.encoder.eval()
        return self

    def batch(self, view: View, chosen: Tensor) -> Batch:
        device, clips = self.machine.device, view.clips
        distinct, index = torch.unique(torch.from_numpy(clips.index)[chosen], return_inverse=True)
        frames, boxes = (torch.from_numpy(array)[distinct].to(device) for array in (clips.frames, clips.boxes))
        if view.transform:
            frames, boxes = augment(view.transform, view.seed, frames, boxes)
        frames, index = self.encoder.normalise(frames), index.to(device)
        return Batch(mask_outside(frames, boxes) if view.masked else frames, index, boxes[index])

    def encode(self, batch: Batch, weights: Weights) -> Tensor:
        """(clips, width), in full precision: only the convolutions run in less."""
        stand_ins = {f"encoder.backbone.{name}": weight for name, weight in weights.items()}
        embed = partial(torch.func.functional_call, Embed(self.encoder), stand_ins, tie_weights=False)
        return self._pooled(embed, batch)

    def summarise(self, batch: Batch) -> Tensor:
        assert self.film
        return self._pooled(self.film.set_encoder, batch)

    def _pooled(self, network: Callable[[Tensor], Tensor], batch: Batch) -> Tensor:
        with self.machine.autocast():
            features = network(self._padded(batch))
        return batch.pool(features[: len(batch.frames)])

    def _padded(self, batch: Batch) -> Tensor:
        """cuDNN takes seconds to plan for each new size, so on a GPU every batch is as large as the largest so far."""
        frames = batch.frames
        self._most_frames = max(self._most_frames, batch.index.numel())
        if frames.is_cpu or len(frames) == self._most_frames:
            return frames
        padding = frames.new_zeros(self._most_frames - len(frames), *frames.shape[1:])
        return torch.cat([frames, padding]).contiguous(memory_format=torch.channels_last)

    def encode_set(self, view: View, weights: Weights, size: int) -> Tensor:
        return encode_all(lambda chosen: self.encode(self.batch(view, chosen), weights), len(view.clips), size)

    @torch.no_grad()
    def study(self, view: View, size: int) -> Support:
        """Pass over the support set without gradients, `size` clips at a time. CNAPs passes twice."""
        summaries, weights = None, {}
        if self.film:
            summaries = encode_all(lambda chosen: self.summarise(self.batch(view, chosen)), len(view.clips), size)
            weights = self.film(summaries.mean(0))
        labels = torch.from_numpy(view.clips.labels).to(self.machine.device)
        return Support(self.encode_set(view, weights, size), labels, summaries, weights)

    def classify(self, support: Support) -> Classify:
        classify: Classify = self.classifier(support.features, support.labels)
        return classify

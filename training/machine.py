"""Where training runs: the device, the precision, and the other processes that `torchrun` started."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import torch
import torch.distributed as distributed
from torch import Tensor

from whatsit.training.errors import RecipeError

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "fp32", "bf16", "fp16"]

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_PATIENCE = timedelta(hours=2)
"""The others wait this long while the first process checks a large data set."""


@dataclass(frozen=True)
class Machine:
    device: torch.device
    dtype: torch.dtype = torch.float32
    rank: int = 0
    world: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes files and reports."""
        return self.rank == 0

    def autocast(self) -> torch.autocast:
        """Enter it for each pass: a weight that was cast without gradients stays so until it is left."""
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def share(self, numbers: range) -> range:
        return numbers[self.rank :: self.world]

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its sum over all processes, in one exchange."""
        if self.world > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, torch.split(flat, [tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view(tensor.shape))

    def from_leader[T](self, value: T) -> T:
        values = [value]
        if self.world > 1:
            distributed.broadcast_object_list(values)
        return values[0]


def choose_device(device: Device) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise RecipeError("no_gpu", "torch finds no CUDA GPU here. Use --device cpu.")
    if device == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


@contextmanager
def start(device: Device, precision: Precision) -> Iterator[Machine]:
    place = choose_device(device)
    if place.type == "cuda":
        torch.cuda.set_device(place)
        torch.backends.cudnn.deterministic = True
    dtype = _fastest(place) if precision == "auto" else _DTYPES[precision]
    if not distributed.is_torchelastic_launched():
        yield Machine(place, dtype)
        return
    distributed.init_process_group("nccl" if place.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield Machine(place, dtype, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _fastest(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32

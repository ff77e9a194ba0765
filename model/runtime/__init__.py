"""What runs the networks: OpenVINO on a CPU, torch on a CUDA GPU."""

import ctypes
import os
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.picture import Floats

# OpenVINO reports usage as it is imported, and the hub's client with each download.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

Device = Literal["auto", "cpu", "cuda"]
Network = Callable[[NDArray[Any]], Floats]
"""A batch in, a batch out. Blocks, and may be called from any thread."""
Shape = tuple[int, ...]
OnPass = Callable[[str, Shape], None]
"""Takes a network's name and the shape of its batch."""


class Runtime(Protocol):
    def network(self, name: str, usual: Collection[Shape] = ()) -> Network:
        """An item of a batch may have any shape. The `usual` ones are quicker, and each takes memory once used."""

    def is_sound(self) -> bool: ...


@dataclass(frozen=True)
class Observed:
    """Tells `on_pass` of each pass, for counting multiply-accumulates."""

    runtime: Runtime
    on_pass: OnPass

    def network(self, name: str, usual: Collection[Shape] = ()) -> Network:
        network = self.runtime.network(name, usual)

        def run(batch: NDArray[Any]) -> Floats:
            self.on_pass(name, batch.shape)
            return network(batch)

        return run

    def is_sound(self) -> bool:
        return self.runtime.is_sound()


def has_cuda() -> bool:
    """Importing torch takes seconds, so it is asked only on a machine that has NVIDIA's driver."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if not find_spec("timm"):  # The small install.
        return False
    import torch

    return torch.cuda.is_available()


def open_runtime(checkpoint: Checkpoint, device: Device, folder: Path) -> Runtime:
    if device != "cpu" and has_cuda():
        from whatsit.model.runtime.batched import BatchedRuntime

        return BatchedRuntime(checkpoint, "cuda")
    if device == "cuda":
        message = "The device is set to cuda, which needs an NVIDIA GPU and whatsit[gpu]. Install that, or use cpu."
        raise CheckpointError("no_gpu", message)
    from whatsit.model.runtime.compiled import CompiledRuntime

    return CompiledRuntime(checkpoint, folder)

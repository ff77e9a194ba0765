"""The GPU's runtime: torch, with the requests of all streams that are waiting joined into one batch."""

import queue
import threading
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import Future
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks
from whatsit.model.networks.encoder import Normalise
from whatsit.model.picture import Floats
from whatsit.model.runtime import Network, Shape

Job = tuple[str, NDArray[Any], Future[Floats]]

BATCH_SIZES = (1, 4, 16)


class Recorded:
    """A CUDA graph of one pass. Launching its 300 kernels from Python would take longer than running them."""

    @torch.inference_mode()
    def __init__(self, module: nn.Module, shape: Shape) -> None:
        self._input = torch.zeros(shape, dtype=torch.uint8, device="cuda")
        self._graph = torch.cuda.CUDAGraph()
        module(self._input)  # cuDNN chooses its kernels, which can't be recorded.
        with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
            self._output: Tensor = module(self._input).float().contiguous()

    def __call__(self, batch: Tensor) -> Tensor:
        """At most as many items as it was recorded for."""
        self._input[: len(batch)] = batch
        self._graph.replay()
        return self._output[: len(batch)].cpu()


class BatchedRuntime:
    """Nothing waits for a batch to fill: a batch is whatever arrived while the last one ran."""

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._device = torch.device(device)
        self._modules = {name: module.to(self._device) for name, (module, _) in build_networks(checkpoint).items()}
        for part in (part for module in self._modules.values() for part in module.modules()):
            if isinstance(part, Normalise):  # With channels last, cuDNN takes seconds to plan for each new shape.
                part.register_forward_hook(lambda _, __, pictures: pictures.contiguous())
        self._recorded: dict[tuple[str, Shape, int], Recorded] = {}
        self._sound = True
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="batcher", daemon=True).start()

    def network(self, name: str, usual: Collection[Shape] = ()) -> Network:
        if usual and self._device.type == "cuda":
            module = self._modules[name].half()
            self._recorded |= {(name, s, n): Recorded(module, (n, *s)) for s in usual for n in BATCH_SIZES}

        def run(batch: NDArray[Any]) -> Floats:
            result: Future[Floats] = Future()
            self._jobs.put((name, batch, result))
            return result.result()

        return run

    def is_sound(self) -> bool:
        return self._sound

    def _probe(self) -> None:
        """After some errors, such as a bad address in a kernel, CUDA refuses all further work in this process."""
        try:
            torch.zeros(1, device=self._device).item()
        except RuntimeError as error:
            self._sound = isinstance(error, torch.OutOfMemoryError)

    def _serve(self) -> None:
        while True:
            jobs = [self._jobs.get()]
            jobs += [self._jobs.get() for _ in range(self._jobs.qsize())]
            alike: dict[tuple[str, Shape], list[Job]] = defaultdict(list)
            for job in jobs:
                alike[job[0], job[1].shape[1:]].append(job)
            for (name, _), group in alike.items():
                self._answer(name, group)

    def _answer(self, name: str, jobs: list[Job]) -> None:
        batches = [batch for _, batch, _ in jobs]
        try:
            joined, most = np.concatenate(batches), BATCH_SIZES[-1]
            output = np.concatenate([self._pass(name, joined[at : at + most]) for at in range(0, len(joined), most)])
        except Exception as error:  # Raised in each caller, so that the batcher outlives a full GPU.
            self._probe()
            for _, _, result in jobs:
                result.set_exception(error)
        else:
            for (_, batch, result), end in zip(jobs, np.cumsum([len(batch) for batch in batches]), strict=True):
                result.set_result(output[end - len(batch) : end].copy())  # A view would keep the whole batch alive.

    @torch.inference_mode()
    def _pass(self, name: str, batch: NDArray[Any]) -> Floats:
        size, items = next(size for size in BATCH_SIZES if size >= len(batch)), torch.from_numpy(batch)
        if recorded := self._recorded.get((name, batch.shape[1:], size)):
            return recorded(items).numpy()
        return np.asarray(self._modules[name](items.to(self._device)).float().cpu().numpy())

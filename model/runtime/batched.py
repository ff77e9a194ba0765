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

from model.checkpoint import Checkpoint
from model.networks.build import build_networks
from model.picture import Floats
from model.runtime import Network, Shape

Job = tuple[str, NDArray[Any], Future[Floats]]


class BatchedRuntime:
    """Nothing waits for a batch to fill: a batch is whatever arrived while the last one ran."""

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._device = torch.device(device)
        self._modules = {name: module.to(self._device) for name, (module, _) in build_networks(checkpoint).items()}
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="batcher", daemon=True).start()

    def network(self, name: str, usual: Collection[Shape] = ()) -> Network:
        def run(batch: NDArray[Any]) -> Floats:
            result: Future[Floats] = Future()
            self._jobs.put((name, batch, result))
            return result.result()

        return run

    def _serve(self) -> None:
        while True:
            jobs = [self._jobs.get()]
            jobs += [self._jobs.get() for _ in range(self._jobs.qsize())]
            alike: dict[tuple[str, tuple[int, ...]], list[Job]] = defaultdict(list)
            for job in jobs:
                alike[job[0], job[1].shape[1:]].append(job)
            for (name, _), group in alike.items():
                self._run(name, group)

    def _run(self, name: str, jobs: list[Job]) -> None:
        batches = [batch for _, batch, _ in jobs]
        try:
            with torch.inference_mode():
                output = self._modules[name](torch.from_numpy(np.concatenate(batches)).to(self._device)).cpu()
        except Exception as error:  # Raised in each caller, so that the batcher outlives a full GPU.
            for _, _, result in jobs:
                result.set_exception(error)
        else:
            for (_, _, result), part in zip(jobs, output.split([len(batch) for batch in batches]), strict=True):
                result.set_result(part.numpy())

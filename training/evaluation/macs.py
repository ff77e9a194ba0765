"""Multiply-accumulates in convolutions and matrix products, as torch's own counter finds them."""

from collections.abc import Callable

import torch
from torch.utils.flop_counter import FlopCounterMode

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks


def count_macs(work: Callable[[], object]) -> int:
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        work()
    return int(counter.get_total_flops()) // 2


class PassCosts:
    """What a pass through one of a checkpoint's networks costs. It is worked out from shapes, with no arithmetic."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._networks = {
            name: (module.to("meta"), example.dtype) for name, (module, example) in build_networks(checkpoint).items()
        }
        self._known: dict[tuple[str, tuple[int, ...]], int] = {}

    def __call__(self, name: str, shape: tuple[int, ...]) -> int:
        key = name, shape[1:]
        if key not in self._known:
            module, dtype = self._networks[name]
            self._known[key] = count_macs(lambda: module(torch.empty(1, *shape[1:], dtype=dtype, device="meta")))
        return shape[0] * self._known[key]

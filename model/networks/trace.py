"""From a torch module to its graph without weights. Run it after a change to any network, to ship the new graphs.

python -m whatsit.model.networks.trace
"""

import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import openvino as ov
import torch
from torch import Tensor, nn
from torch.export import Dim
from torch.func import functional_call

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks
from whatsit.model.runtime.graphs import SHIPPED_GRAPHS, graph_names


class _WeightsAsInputs(nn.Module):
    def __init__(self, module: nn.Module, names: list[str]) -> None:
        super().__init__()
        self._hidden = (module, names)  # In a tuple, or the tracer would take its weights in.

    def forward(self, first: Tensor, *weights: Tensor) -> Tensor:
        module, names = self._hidden
        output: Tensor = functional_call(module, dict(zip(names, weights, strict=True)), first)
        return output


def trace(module: nn.Module, example: Tensor) -> Any:
    """Only a backbone's weights have fixed shapes, so one graph serves a head of any width."""
    weights = {name: tensor for name, tensor in module.state_dict().items() if tensor.is_floating_point()}
    sides = dict.fromkeys((1, 2), Dim.AUTO)  # Or, for FEAT, the objects and their width.
    free = tuple(None if "backbone." in name else [Dim.AUTO] * tensor.ndim for name, tensor in weights.items())
    with torch.no_grad():
        inputs = (example, *weights.values())
        program = torch.export.export(_WeightsAsInputs(module, list(weights)), inputs, dynamic_shapes=(sides, free))
    shapes = [[1, -1, -1, 3][: example.ndim]]
    shapes += [[-1] * one.ndim if loose else list(one.shape) for loose, one in zip(free, weights.values(), strict=True)]
    graph = ov.convert_model(program, input=shapes)
    for parameter, name in zip(graph.get_parameters()[1:], weights, strict=True):
        parameter.friendly_name = name
    return graph


def main() -> None:
    """The networks of `default` and `baseline`, each on the other's backbone too."""
    default, baseline = Checkpoint.load("default"), Checkpoint.load("baseline")
    swapped = [
        Checkpoint(one.description.model_copy(update={"backbone": other.description.backbone}), one.tensors)
        for one, other in ((default, baseline), (baseline, default))
    ]
    with tempfile.TemporaryDirectory() as folder, ZipFile(SHIPPED_GRAPHS, "w") as archive:
        for checkpoint in (default, baseline, *swapped):
            networks = build_networks(checkpoint)
            for network, name in graph_names(checkpoint.description).items():
                if not (path := Path(folder, f"{name}.xml")).exists():
                    ov.save_model(trace(*networks[network]), path, compress_to_fp16=False)
        for path in sorted(Path(folder).iterdir()):
            archive.writestr(ZipInfo(path.name), path.read_bytes(), ZIP_DEFLATED)


if __name__ == "__main__":
    main()

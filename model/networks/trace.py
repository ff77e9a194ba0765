"""From a torch module to its graph without weights. Run it after a change to any network, to ship the new graphs.

python -m whatsit.model.networks.trace
"""

import tempfile
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import openvino as ov
import torch
from torch import Tensor, nn

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks
from whatsit.model.runtime.graphs import SHIPPED_GRAPHS, graph_names


class _WeightsAsInputs(nn.Module):
    def __init__(self, module: nn.Module, names: list[str]) -> None:
        super().__init__()
        self._hidden = (module, names)  # In a tuple, or the tracer would take its weights in.

    def forward(self, first: Tensor, *weights: Tensor) -> Tensor:
        module, names = self._hidden
        with nn.utils.stateless._reparametrize_module(module, dict(zip(names, weights, strict=True))):
            output: Tensor = module(first)
        return output


def trace(module: nn.Module, example: Tensor) -> Any:
    """Only a backbone's weights have fixed shapes, so one graph serves a head of any width."""
    weights = {name: tensor for name, tensor in module.state_dict().items() if tensor.is_floating_point()}
    width = -1 if example.is_floating_point() else example.shape[-1]
    shapes = [[1, *[-1] * (example.ndim - 2), width]]
    shapes += [list(tensor.shape) if "backbone." in name else [-1] * tensor.ndim for name, tensor in weights.items()]
    inputs = (example, *weights.values())
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # The tracer warns of every shape check in timm.
        traced = torch.jit.trace(_WeightsAsInputs(module, list(weights)), inputs, check_trace=False)  # type: ignore[no-untyped-call]
        graph = ov.convert_model(traced, example_input=inputs, input=shapes)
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

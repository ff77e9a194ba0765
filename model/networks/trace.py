"""From a torch module to its graph without weights. Run it after a change to any network, to ship the new graphs.

python -m whatsit.model.networks.trace
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import openvino as ov
import torch
from timm.layers.conv2d_same import Conv2dSame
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


def trace(module: nn.Module, example: Tensor, any_size: bool = True) -> Any:
    """Only a backbone's weights have fixed shapes, so one graph serves a head of any width."""
    weights = {name: tensor for name, tensor in module.state_dict().items() if tensor.is_floating_point()}
    inputs = (example, *weights.values())
    # The axes of any length. Those of the first input are the sides of a picture, or the objects and their width.
    free: list[tuple[int, ...]] = [(1, 2) if any_size else ()]
    free += [() if "backbone." in name else tuple(range(tensor.ndim)) for name, tensor in weights.items()]
    first, *others = (dict.fromkeys(axes, Dim.AUTO) for axes in free)
    padded_as_in_tensorflow = any_size and _pad_symmetrically(module)
    with torch.no_grad():
        whole = _WeightsAsInputs(module, list(weights))
        program = torch.export.export(whole, inputs, dynamic_shapes=(first, tuple(others)))
    shapes = [
        [-1 if axis in axes else length for axis, length in enumerate(tensor.shape)]
        for axes, tensor in zip(free, inputs, strict=True)
    ]
    graph = ov.convert_model(program, input=shapes)
    for node in graph.get_ops() if padded_as_in_tensorflow else ():
        if node.get_type_name().endswith("Convolution") and max(node.get_attributes()["strides"]) > 1:
            node.set_attribute("auto_pad", "same_upper")
    for parameter, name in zip(graph.get_parameters()[1:], weights, strict=True):
        parameter.friendly_name = name
    return graph


def _pad_symmetrically(module: nn.Module) -> bool:
    """Whether it had TensorFlow's padding. torch can't export that for any size, but OpenVINO has it built in."""
    convolutions = [part for part in module.modules() if isinstance(part, Conv2dSame)]
    for part in convolutions:
        part.padding = tuple(side // 2 for side in part.kernel_size)
        part.forward = partial(nn.Conv2d.forward, part)  # type: ignore[method-assign]
    return bool(convolutions)


def main() -> None:
    """The networks of `default` and `baseline`, each on the other's backbone too."""
    default, baseline = Checkpoint.load("default"), Checkpoint.load("baseline")
    swapped = [
        Checkpoint(one.description.model_copy(update={"backbone": other.description.backbone}), one.tensors)
        for one, other in ((default, baseline), (baseline, default))
    ]
    with tempfile.TemporaryDirectory() as folder:
        for checkpoint in (default, baseline, *swapped):
            networks = build_networks(checkpoint)
            for network, name in graph_names(checkpoint.description).items():
                if not (path := Path(folder, f"{name}.xml")).exists():
                    ov.save_model(trace(*networks[network]), path, compress_to_fp16=False)
        with ZipFile(SHIPPED_GRAPHS, "w") as archive:
            for path in sorted(Path(folder).iterdir()):
                archive.writestr(ZipInfo(path.name), path.read_bytes(), ZIP_DEFLATED)


if __name__ == "__main__":
    main()

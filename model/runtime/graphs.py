"""Each network as an OpenVINO graph whose weights are named inputs, so that serving needs no torch."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import openvino as ov
from openvino import opset13 as ops
from openvino._offline_transformations import apply_moc_transformations

from whatsit.model import hub
from whatsit.model.checkpoint import CROP_SIDE, SEGMENTER_SIDE, Checkpoint, Description
from whatsit.model.errors import CheckpointError
from whatsit.model.tensors import Tensors

SHIPPED_GRAPHS = Path(__file__).parents[1] / "weights" / "graphs.zip"
"""Written by `python -m whatsit.model.networks.trace`."""


def graph_names(description: Description) -> dict[str, str]:
    """For each of a checkpoint's networks."""
    architecture = description.backbone.partition(".")[0]
    own = ("search", "look") if description.regions else ("encoder",)
    common = ("segmenter", "verifier") * bool(description.regions) + ("adapter",) * (description.adapter == "feat")
    return {name: f"{name}-{architecture}" for name in own} | {name: name for name in common}


def shipped_graph(name: str) -> ov.Model | None:
    with ZipFile(SHIPPED_GRAPHS) as archive:
        if f"{name}.xml" not in archive.namelist():
            return None
        return ov.Core().read_model(archive.read(f"{name}.xml"), archive.read(f"{name}.bin"))


def weights_of(network: str, checkpoint: Checkpoint) -> Tensors:
    """Under the names that its torch module gives them."""
    description = checkpoint.description

    def under(prefix: str, tensors: Tensors) -> Tensors:
        return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}

    if network == "adapter":
        return checkpoint.part("adapter")
    if network == "encoder":
        return checkpoint.part("encoder") or under("backbone", hub.backbone_weights(description.backbone))
    assert description.regions
    if network == "segmenter":
        return under("backbone", hub.segmenter_weights(description.regions.segmenter, SEGMENTER_SIDE))
    if network == "verifier":
        return under("backbone", hub.verifier_weights(CROP_SIDE)) | under("projection", checkpoint.part("verifier"))
    return under("taps.backbone", hub.backbone_weights(description.backbone)) | checkpoint.tensors


def fill(graph: ov.Model, weights: Tensors) -> Any:
    """A network of the graph's first input alone."""
    first, *named = graph.get_parameters()
    try:
        for parameter in named:
            weight = np.ascontiguousarray(weights[parameter.friendly_name], np.float32)
            if not parameter.partial_shape.compatible(ov.PartialShape(weight.shape)):
                raise KeyError(parameter.friendly_name)
            parameter.output(0).replace(ops.constant(weight).output(0))
        network = ov.Model(graph.get_results(), [first])
        network.validate_nodes_and_infer_types()
        apply_moc_transformations(
            network, cf=True
        )  # What `convert_model` ends with. It folds each norm into its layer.
    except (KeyError, RuntimeError) as error:
        raise CheckpointError(
            "bad_checkpoint", f"The checkpoint's tensors don't fit its description: {error}"
        ) from None
    return network

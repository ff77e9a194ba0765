"""`python -m whatsit.model.runtime.export CHECKPOINT FOLDER` converts a checkpoint's networks for OpenVINO."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import openvino as ov

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.runtime.graphs import fill, graph_names, shipped_graph, weights_of
from whatsit.model.runtime.rewrites import weights_as_bytes


def export(checkpoint: Checkpoint, folder: Path) -> None:
    for name, graph_name in graph_names(checkpoint.description).items():
        graph = shipped_graph(graph_name)
        network = fill(graph, weights_of(name, checkpoint)) if graph else _traced(name, checkpoint)
        if name in ("segmenter", "verifier"):
            weights_as_bytes(network)
        # Halved weights take half the memory, and are still finer than bf16. The adapter runs in f32.
        ov.save_model(network, folder / f"{name}.xml", compress_to_fp16=name != "adapter")


def _traced(name: str, checkpoint: Checkpoint) -> Any:
    """For a backbone that no shipped recipe has."""
    if not find_spec("timm"):
        backbone = checkpoint.description.backbone
        raise CheckpointError(
            "needs_torch", f"The backbone {backbone} needs torch to be converted. Install whatsit[train]."
        )
    from whatsit.model.networks.build import build_networks
    from whatsit.model.networks.trace import trace

    module, example = build_networks(checkpoint)[name]
    graph = trace(module, example, any_size=name != "encoder")  # Few backbones can be exported for any size.
    return fill(graph, {name: tensor.numpy() for name, tensor in module.state_dict().items()})


if __name__ == "__main__":
    try:
        export(Checkpoint.load(sys.argv[1]), Path(sys.argv[2]))
    except CheckpointError as error:
        print(error)
        sys.exit(1)

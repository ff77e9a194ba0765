"""`python -m model.runtime.export CHECKPOINT FOLDER` converts a checkpoint's networks for OpenVINO."""

import sys
import warnings
from pathlib import Path

import openvino as ov

from model.checkpoint import Checkpoint
from model.errors import CheckpointError
from model.networks.build import build_networks
from model.runtime.rewrites import weights_as_bytes


def export(checkpoint: Checkpoint, folder: Path) -> None:
    for name, (module, example) in build_networks(checkpoint).items():
        shape = [1, *[-1] * (example.ndim - 2), example.shape[-1]]
        converted = ov.convert_model(module, example_input=example, input=[shape])
        if name in ("segmenter", "verifier"):
            weights_as_bytes(converted)
        # Halved weights take half the memory, and are still finer than bf16. The adapter runs in f32.
        ov.save_model(converted, folder / f"{name}.xml", compress_to_fp16=name != "adapter")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The tracer warns of every shape check in timm.
    try:
        export(Checkpoint.load(sys.argv[1]), Path(sys.argv[2]))
    except CheckpointError as error:
        print(error)
        sys.exit(1)

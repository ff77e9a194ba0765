"""The CPU's runtime: OpenVINO, at bf16 where the processor has it and f32 elsewhere."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from filelock import FileLock
from numpy.typing import NDArray

from model.checkpoint import Checkpoint
from model.errors import CheckpointError
from model.picture import Floats
from model.runtime import Network


class CompiledRuntime:
    def __init__(self, checkpoint: Checkpoint, folder: Path) -> None:
        if not folder.is_dir():
            export_once(checkpoint, folder)
        self._folder = folder
        self._core = ov.Core()
        ov.Type.u8.to_dtype()  # Its first call can deadlock if two threads make it together.
        bf16 = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision = "bf16" if bf16 else "f32"

    def network(self, name: str, shape: tuple[int, ...] | None = None) -> Network:
        """A pass runs on the calling thread alone, in a compiled copy that no other is using just then.

        Frames side by side use the cores better than one frame spread over them. It also leaves the caller in charge
        of the number of cores and of priorities.
        """
        model = self._core.read_model(self._folder / f"{name}.xml")
        if shape:
            model.reshape([1, *shape])
        settings = {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": self.precision,
        }
        if name == "adapter":
            # Run again on another number of objects, OpenVINO 2026.5's fused attention gives wrong numbers from 16 up.
            settings |= {"SNIPPETS_MODE": "DISABLE", "INFERENCE_PRECISION_HINT": "f32"}
        idle: list[Any] = []

        def run(batch: NDArray[Any]) -> Floats:
            try:
                request = idle.pop()
            except IndexError:
                request = self._core.compile_model(model, "CPU", settings).create_infer_request()
            items = (np.require(item[None], requirements=["C", "W"]) for item in batch)
            outputs = [request.infer([item], share_inputs=True)[0] for item in items]
            idle.append(request)
            return np.concatenate(outputs)

        return run


def export_once(checkpoint: Checkpoint, folder: Path) -> None:
    """In another process, so that this one never pays for torch. Its progress bars go to our standard error."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if folder.is_dir():
                return
            source, built = Path(scratch, "checkpoint.safetensors"), Path(scratch, "built")
            checkpoint.save(source)
            print("Preparing the model for this machine. This happens once.", file=sys.stderr, flush=True)
            command = [sys.executable, "-P", "-m", "model.runtime.export", str(source), str(built)]
            export = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            if export.returncode:
                cause = export.stdout.strip() or f"Compiling the model failed with status {export.returncode}."
                raise CheckpointError("not_compiled", cause)
            built.rename(folder)
    except OSError as error:
        raise CheckpointError("not_compiled", f"Can't write the compiled model to {folder.parent}: {error}") from None

"""The CPU's runtime: OpenVINO, at bf16 where the processor has it and f32 elsewhere."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from queue import LifoQueue
from typing import Any

import numpy as np
import openvino as ov
from filelock import FileLock
from numpy.typing import NDArray

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.picture import Floats
from whatsit.model.process.cores import cores
from whatsit.model.runtime import Network, Shape
from whatsit.model.runtime.rewrites import silu_as_polynomial

OWN_SETTINGS: dict[str, dict[str, Any]] = {
    # Run again on another number of objects, OpenVINO 2026.5's fused attention gives wrong numbers from 16 up.
    "adapter": {"SNIPPETS_MODE": "DISABLE", "INFERENCE_PRECISION_HINT": "f32"},
    # Here the fused loops take 20 MB a copy and save no time.
    "segmenter": {"SNIPPETS_MODE": "DISABLE", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 64},
    # Its activations have outliers. In larger groups, those would spoil the rounding of the rest to 8 bits.
    "verifier": {"SNIPPETS_MODE": "DISABLE", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 64},
}


class CompiledRuntime:
    def __init__(self, checkpoint: Checkpoint, folder: Path) -> None:
        if not folder.is_dir():
            export_once(checkpoint, folder)
        self._folder = folder
        self.compiler = Compiler()

    def network(self, name: str, usual: Collection[Shape] = ()) -> Network:
        model = self.compiler.core.read_model(self._folder / f"{name}.xml")
        return self.compiler.network(model, usual, cores(), OWN_SETTINGS.get(name, {}))

    def is_sound(self) -> bool:
        return True


class Compiler:
    def __init__(self) -> None:
        self.core = ov.Core()
        ov.Type.u8.to_dtype()  # Its first call can deadlock if two threads make it together.
        bf16 = "BF16" in self.core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision = "bf16" if bf16 else "f32"

    def network(self, model: Any, usual: Collection[Shape], most: int, own_settings: dict[str, Any]) -> Network:
        """`most` passes of one usual shape can run at once."""
        settings = {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": self.precision,
        } | own_settings

        def fixed(shape: Shape) -> Any:
            graph = model.clone()
            graph.reshape([1, *shape])
            silu_as_polynomial(graph)
            return self.core.compile_model(graph, "CPU", settings).create_infer_request()

        def any_shape() -> Any:
            uncached = {"CPU_RUNTIME_CACHE_CAPACITY": 0}  # It would grow by 150 MB with the shapes of people's photos.
            return self.core.compile_model(model, "CPU", settings | uncached).create_infer_request()

        copies = {shape: Copies(partial(fixed, shape), most) for shape in usual}
        others = Copies(any_shape, -(-cores() // 2))  # They are twice the size, and under half of any job.

        def run(batch: NDArray[Any]) -> Floats:
            fitting = copies.get(batch.shape[1:], others)
            return np.concatenate([fitting.infer(item[None]) for item in batch])

        return run


class Copies:
    """A pass runs on the calling thread alone, in a compiled copy that no other is using just then.

    Frames side by side use the cores better than one frame spread over them, and it leaves the caller in charge of
    priorities. A copy takes 40 MB and 0.3 s to make, so there is one for each pass at once, and `most` at most.
    """

    def __init__(self, make: Callable[[], Any], most: int) -> None:
        self._make = make
        self._idle: LifoQueue[Any] = LifoQueue()
        for _ in range(most):
            self._idle.put(None)

    def infer(self, item: NDArray[Any]) -> Floats:
        request = self._idle.get()
        try:
            request = request or self._make()
            output: Floats = request.infer([np.require(item, requirements=["C", "W"])], share_inputs=True)[0]
            return output
        finally:
            self._idle.put(request)


def export_once(checkpoint: Checkpoint, folder: Path) -> None:
    """In another process, so that this one never holds the unconverted weights."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if folder.is_dir():
                return
            source, built = Path(scratch, "checkpoint.safetensors"), Path(scratch, "built")
            checkpoint.save(source)
            print("Preparing the model for this machine. This happens once.", file=sys.stderr, flush=True)
            command = [sys.executable, "-P", "-m", "whatsit.model.runtime.export", str(source), str(built)]
            export = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            if export.returncode:
                cause = export.stdout.strip() or f"Compiling the model failed with status {export.returncode}."
                raise CheckpointError("not_compiled", cause)
            built.rename(folder)
    except OSError as error:
        raise CheckpointError("not_compiled", f"Can't write the compiled model to {folder.parent}: {error}") from None

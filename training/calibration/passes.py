"""A recogniser that keeps its slow networks' outputs on disk, so that a picture or a crop is encoded only once."""

import hashlib
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.picture import Floats
from whatsit.model.recognizer import Recognizer, networks_folder
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.model.runtime import Network


def remembering(checkpoint: Checkpoint, folder: Path) -> Recognizer:
    recognizer = Recognizer(checkpoint)
    pipeline, own = recognizer.pipeline, networks_folder(checkpoint, folder)
    assert isinstance(pipeline, RegionPipeline)
    names = "verifier", "segmenter"  # The backbone is quicker than the disk.
    cached: dict[str, Any] = {name: _cached(getattr(pipeline.networks, name), own / name) for name in names}
    pipeline.networks = replace(pipeline.networks, **cached)
    return recognizer


def _cached(network: Network, folder: Path) -> Network:
    folder.mkdir(parents=True, exist_ok=True)

    def one(item: NDArray[Any]) -> Floats:
        path = folder / f"{hashlib.sha256(item.tobytes()).hexdigest()[:32]}-{len(item)}.npy"
        if not path.exists():
            partial = path.with_suffix(f".{threading.get_native_id()}.npy")
            np.save(partial, network(item[None])[0])
            partial.replace(path)
        return np.asarray(np.load(path))

    return lambda batch: np.array([one(item) for item in batch])

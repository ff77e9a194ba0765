"""The networks that recognition by regions runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from whatsit.model.checkpoint import CROP_SIDE, SEGMENTER_SIDE, Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.picture import Floats, Picture
from whatsit.model.runtime import Network, Runtime, Shape
from whatsit.model.text.ocr import Ocr


@dataclass(frozen=True)
class Networks:
    search: Network
    both: Network
    """The backbone with both of its projections."""
    verifier: Network
    segmenter: Network
    adapter: Network | None
    ocr: Ocr
    search_width: int
    hand: Floats
    """The direction of hands among the segmenter's features."""

    @classmethod
    def open(cls, checkpoint: Checkpoint, runtime: Runtime, ocr: Ocr, frames: Collection[Shape]) -> Self:
        """`frames` are the shapes that a stream's search usually has."""
        description, tensors = checkpoint.description, checkpoint.tensors
        assert description.regions
        if "segmenter.hand" not in tensors:
            raise CheckpointError("bad_checkpoint", "The checkpoint lacks the tensor named segmenter.hand.")
        return cls(
            runtime.network("search", frames),
            runtime.network("look", [(CROP_SIDE, CROP_SIDE, 3)]),
            runtime.network("verifier", [(CROP_SIDE, CROP_SIDE, 3)]),
            runtime.network("segmenter", [(SEGMENTER_SIDE, SEGMENTER_SIDE, 3)]),
            runtime.network("adapter") if description.adapter == "feat" else None,
            ocr,
            description.regions.search_width,
            tensors["segmenter.hand"].astype(np.float32),
        )

    def look(self, crops: Sequence[Picture]) -> tuple[Floats, Floats]:
        """The search features and the look features of each crop, both (crops, cells, width)."""
        cells = self.both(np.array(crops))
        flat = cells.reshape(len(crops), -1, cells.shape[-1])
        return flat[..., : self.search_width], flat[..., self.search_width :]

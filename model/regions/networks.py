"""The networks that pooling by regions runs."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from model.checkpoint import Description
from model.picture import Floats, Picture
from model.regions.crops import LOOK_SIDE
from model.regions.masks import SEGMENTER_SIDE
from model.runtime import Network, Runtime, Shape


@dataclass(frozen=True)
class Networks:
    search: Network
    both: Network
    segmenter: Network
    adapter: Network | None
    search_width: int

    @classmethod
    def open(cls, description: Description, runtime: Runtime, frames: Collection[Shape]) -> Self:
        """`frames` are the shapes that a stream's search usually has."""
        assert description.regions
        return cls(
            runtime.network("search", frames),
            runtime.network("look", [(LOOK_SIDE, LOOK_SIDE, 3)]),
            runtime.network("segmenter", [(SEGMENTER_SIDE, SEGMENTER_SIDE, 3)]),
            runtime.network("adapter") if description.adapter == "feat" else None,
            description.regions.search_width,
        )

    def look(self, crops: list[Picture]) -> tuple[Floats, Floats]:
        """The search features and the look features of each crop, both (crops, cells, width)."""
        cells = self.both(np.array(crops))
        flat = cells.reshape(len(crops), -1, cells.shape[-1])
        return flat[..., : self.search_width], flat[..., self.search_width :]

"""The pictures that an object is studied in."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from whatsit.model.example import Example
from whatsit.model.media import jpeg
from whatsit.model.media.edges import keep_clips
from whatsit.model.regions.teach.saliency import View

FILMED_SIDE, PHOTO_SIDE = 640, 1024
"""The size at which a view is studied. Only its print is read at the size at which it was kept."""


def views_of(examples: Sequence[Example], most: int, edge_filter: bool) -> list[View]:
    """The examples share them and take turns, each starting with its thumbnail."""
    by_example = [_views(number, one, -(-most // len(examples)), edge_filter) for number, one in enumerate(examples)]
    return [view for turn in zip_longest(*by_example) for view in turn if view]


def _views(number: int, example: Example, most: int, edge_filter: bool) -> list[View]:
    stored = example.recording.views
    side = FILMED_SIDE if len(stored) > 1 else PHOTO_SIDE
    pictures = [jpeg.decode(view, side) for view in (stored if most > 1 else stored[:1])]
    kept = keep_clips([[picture] for picture in pictures])[0] if edge_filter else range(len(pictures))
    others = [index for index in kept if index]
    spread = np.linspace(0, len(others) - 1, min(most - 1, len(others))).round().astype(int)
    first = View(number, pictures[0], example.box, filmed=len(stored) > 1, kept=stored[0])
    return [first, *(View(number, pictures[others[i]], kept=stored[others[i]]) for i in spread)]

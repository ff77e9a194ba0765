"""Work out what a hand looks like to the segmenter, from unlabelled photos of things that are held in one.

python -m training.head.hand FOLDER model/weights/hand.npy

Colour only says where to start. What is kept is a direction among DINOv2's features, which follow shape.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from model.media.reading import read_photo
from model.picture import Floats, resize
from model.recognizer import Recognizer
from model.regions.by_regions import ByRegions
from model.regions.colours import chroma
from model.regions.masks import GRID, SEGMENTER_SIDE
from model.similarity import unit

SKIN, REACH = (0.14, 0.14), (0.06, 0.06)
"""In chroma."""
SHARE = 0.05
"""Of all patches, those that are taken to be on a hand."""


def hand(patches: Floats, skin: NDArray[np.bool_]) -> Floats:
    chosen = skin
    for _ in range(8):
        scores = patches @ (patches[chosen].mean(0) - patches.mean(0))
        chosen = skin & (scores > np.quantile(scores, 1 - SHARE))
    return unit(np.asarray(patches[chosen].mean(0) - patches.mean(0)))


def main(folder: Path, out: Path) -> None:
    regions = Recognizer("default").pooling
    assert isinstance(regions, ByRegions)
    patches, colours = [], []
    for path in tqdm(sorted(folder.rglob("*.jpg"))):
        picture = resize(read_photo(path, SEGMENTER_SIDE), SEGMENTER_SIDE, SEGMENTER_SIDE)
        patches.append(unit(regions.networks.segmenter(picture[None])[0, :, :-1]))
        colours.append(chroma(resize(picture, GRID, GRID).reshape(-1, 3)))
    skin = np.asarray((np.abs(np.concatenate(colours) - SKIN) < REACH).all(1))
    np.save(out, hand(np.concatenate(patches), skin))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""Fit the tensors that belong to the frozen networks, and write them into a checkpoint.

python -m whatsit.training.head.frozen CHECKPOINT --hands FOLDER --photos FOLDER --cut-outs FOLDER --out OUT

One is what a hand looks like to the segmenter, from unlabelled photos of things that are held in one. The other is the
verifier's projection, from made-up objects.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm, trange

from whatsit.model.checkpoint import CROP_SIDE, SEGMENTER_SIDE, Checkpoint
from whatsit.model.media.reading import read_photo
from whatsit.model.networks.segmenter import Segmenter
from whatsit.model.networks.verifier import Verifier
from whatsit.model.picture import Floats, Picture, resize, shrink
from whatsit.model.regions.crops import pooling
from whatsit.model.regions.teach.saliency import GRID
from whatsit.model.regions.verify.colour import chroma
from whatsit.model.similarity import unit
from whatsit.training.head.scenes import close_up
from whatsit.training.head.things import SIDE, Materials, read_cut_outs

SKIN, REACH = (0.14, 0.14), (0.06, 0.06)
"""In chroma."""
SHARE = 0.05
"""Of all patches, those that are taken to be on a hand."""
OBJECTS = 440
SHRINKAGE = 0.7
"""Keeps the directions that made-up views seldom use, and real ones do, from being blown up."""


def hand(patches: Floats, skin: NDArray[np.bool_]) -> Floats:
    """Colour only says where to start. What is kept is a direction among DINOv2's features, which follow shape."""
    chosen = skin
    for _ in range(8):
        scores = patches @ (patches[chosen].mean(0) - patches.mean(0))
        chosen = skin & (scores > np.quantile(scores, 1 - SHARE))
    return unit(np.asarray(patches[chosen].mean(0) - patches.mean(0)))


def projection(features: Floats, width: int) -> tuple[Floats, Floats]:
    """(objects, views, 768) -> the weight and bias that damp what changes between the views of one object."""
    flat = features.reshape(-1, features.shape[-1])
    within = np.cov((features - features.mean(1, keepdims=True)).reshape(flat.shape).T)
    whiten = np.linalg.inv(np.linalg.cholesky(within / within.diagonal().mean() + SHRINKAGE * np.eye(len(within)))).T
    matrix = whiten @ np.linalg.eigh(whiten.T @ np.cov(flat.T) @ whiten)[1][:, -width:]
    return matrix.T, -flat.mean(0) @ matrix


def _views(materials: Materials, number: int) -> list[tuple[Picture, Floats]]:
    """Three close-ups of one made-up object, the last as it looks from afar."""
    draw = np.random.default_rng(number)
    if number % 4 == 0:
        photo = materials.photos[7 * number % len(materials.photos)]
        thing = np.dstack([resize(photo, SIDE, SIDE), resize(materials.cut_out(draw), SIDE, SIDE)[..., 3]])
    else:
        thing = materials.cut_out(draw) if number % 4 == 1 else materials.thing(number)
    *near, (picture, shares) = (close_up(materials, thing, draw) for _ in range(3))
    return [*near, (resize(shrink(picture, int(draw.uniform(48, 90))), CROP_SIDE, CROP_SIDE), shares)]


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    for option in ("--hands", "--photos", "--cut-outs", "--out"):
        parser.add_argument(option, type=Path, required=True)
    given = parser.parse_args()
    checkpoint = Checkpoint.load(given.checkpoint)
    regions = checkpoint.description.regions
    assert regions

    segmenter, patches, colours = Segmenter(regions.segmenter, SEGMENTER_SIDE).eval(), [], []
    for path in tqdm(sorted(given.hands.rglob("*.jpg")), "Hands"):
        picture = resize(read_photo(path, SEGMENTER_SIDE), SEGMENTER_SIDE, SEGMENTER_SIDE)
        patches.append(unit(segmenter(torch.tensor(picture[None]))[0, :, :-1].numpy()))
        colours.append(chroma(resize(picture, GRID, GRID).reshape(-1, 3)))
    skin = np.asarray((np.abs(np.concatenate(colours) - SKIN) < REACH).all(1))

    photos = [read_photo(path, 2 * SIDE) for path in sorted(given.photos.rglob("*.jpg"))[::2]]
    materials, features = Materials(photos, read_cut_outs(given.cut_outs)), []
    verifier = Verifier(CROP_SIDE, regions.verifier_width).eval()
    for number in trange(OBJECTS, desc="Objects"):
        pictures, shares = map(np.array, zip(*_views(materials, number), strict=True))
        features.append((pooling(shares)[:, None] @ verifier.patches(torch.from_numpy(pictures)).numpy())[:, 0])
    weight, bias = projection(np.array(features), regions.verifier_width)

    fitted = {"segmenter.hand": hand(np.concatenate(patches), skin), "verifier.weight": weight, "verifier.bias": bias}
    halved = {name: tensor.astype(np.float16) for name, tensor in fitted.items()}
    replace(checkpoint, tensors=checkpoint.tensors | halved).save(given.out)


if __name__ == "__main__":
    main()

"""The trainer's loader beside a plain sequential Pillow loader, on the same episodes of the `paper` recipe.

    python -m benchmarks.trainer.loader ROOT

ROOT is ORBIT, or a set from whatsit-build-set, at 224 px. It prints Markdown.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import torch
from PIL import Image
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torchvision.transforms import functional

from whatsit.model.networks.encoder import Normalise
from whatsit.model.process.cores import cores
from whatsit.model.process.prefetch import prefetch
from whatsit.training.clips.episodes import ClipEpisodes
from whatsit.training.clips.settings import Settings
from whatsit.training.data.layout import DataSet
from whatsit.training.data.loading import Clip, load_clips
from whatsit.training.recipe import read_table, validate

Plans = Sequence[Sequence[Clip]]
SIZE, LENGTH, BATCH = 224, 8, 64


def pillow(plans: Plans) -> None:
    def frame(path: str) -> torch.Tensor:
        with Image.open(path) as image:
            tensor: torch.Tensor = functional.to_tensor(image)
        functional.normalize(tensor, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, inplace=True)
        return tensor

    for plan in plans:
        torch.stack([frame(clip.video.path(index)) for clip in plan for index in clip.frames])


def ours(plans: Plans, workers: int, normalised: bool) -> None:
    """In training, frames are normalised on the device, a batch at a time."""
    normalise = Normalise()
    for clips in prefetch(lambda plan: load_clips(plan, SIZE, LENGTH), plans, workers):
        for batch in torch.split(torch.from_numpy(clips.frames), BATCH) if normalised else ():
            normalise(batch)


def seconds(load: Callable[[Plans], None], plans: Plans) -> float:
    start = time.perf_counter()
    load(plans)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("--episodes", type=int, default=6)
    given = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    settings = validate(Settings, read_table("paper"))
    loaders: dict[str, Callable[[Plans], None]] = {
        "Pillow, sequential": pillow,
        "Ours, 1 thread": partial(ours, workers=1, normalised=False),
        f"Ours, {cores()} threads": partial(ours, workers=cores(), normalised=False),
        f"Ours, {cores()} threads, also normalised on the CPU": partial(ours, workers=cores(), normalised=True),
    }
    with tempfile.TemporaryDirectory() as scratch:
        episodes = ClipEpisodes(
            DataSet(given.root, Path(scratch), SIZE).read("train"), settings.sampling, settings.model
        )
        plans = [part for number in range(given.episodes) for part in episodes.plan(number, 0)]
        frames = LENGTH * sum(map(len, plans))
        rates = {name: frames / min(seconds(load, plans) for _ in range(3)) for name, load in loaders.items()}
    print("| Loader | Frames a second | Against Pillow |\n|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} | {rate / rates['Pillow, sequential']:.1f} x |")


if __name__ == "__main__":
    main()

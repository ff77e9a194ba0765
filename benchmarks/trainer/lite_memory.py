"""Peak memory of one training episode against the support set's size, with LITE and without.

    python -m benchmarks.trainer.lite_memory

Each figure comes from a process of its own. It prints Markdown.
"""

import argparse
import multiprocessing
import resource
import sys

import numpy as np

from whatsit.training.clips.episodes import Episode
from whatsit.training.clips.learner import ClipLearner
from whatsit.training.clips.network import Network
from whatsit.training.clips.settings import Settings
from whatsit.training.data.loading import Clips
from whatsit.training.data.transforms import build_transform
from whatsit.training.machine import start
from whatsit.training.recipe import read_table, validate

GRADIENT_CLIPS = 8
MOST_PLAIN = 64


def clips(count: int, size: int) -> Clips:
    frames = np.random.default_rng(0).integers(0, 256, (count, size, size, 3), np.uint8)
    return Clips(frames, np.full((count, 4), np.nan, np.float32), np.arange(count)[:, None], np.arange(count) % 4)


def resident() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def peak(support: int, gradient_clips: int, size: int) -> float:
    """In MB, above the process with its model loaded. The episode's own frames count."""
    changes = [f"model.input_size={size}", "model.clip_length=1", f"learning.gradient_clips={gradient_clips}"]
    settings = validate(Settings, read_table("paper", changes))
    with start("cpu", "fp32") as machine:
        transform = build_transform(settings.sampling.augment)
        learner = ClipLearner(Network(settings.model, machine), settings.learning, transform).train()
        before = resident()
        for loss in learner.losses(Episode(clips(support, size), clips(8, size))):
            loss.backward()  # type: ignore[no-untyped-call]
    return resident() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--support", type=int, nargs="+", default=[16, 32, 64, 512])
    given = parser.parse_args()
    print(f"| Support clips | LITE, {GRADIENT_CLIPS} with gradients | All with gradients |\n|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for count in given.support:
            lite = f"{pool.apply(peak, (count, GRADIENT_CLIPS, given.size)):,.0f} MB"
            plain = f"{pool.apply(peak, (count, count, given.size)):,.0f} MB" if count <= MOST_PLAIN else "not run"
            print(f"| {count} | {lite} | {plain} |", flush=True)


if __name__ == "__main__":
    main()

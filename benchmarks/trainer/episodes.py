"""Training episodes a second, beside the same episodes in plain eager torch. Prints a Markdown table.

    python -m benchmarks.trainer.episodes ROOT [--device cuda] [--set KEY=VALUE]...

ROOT is ORBIT, or a set from whatsit-build-set. The recipe is `paper`, and the time includes loading. The peer has the
same loader, and runs the backbone as timm makes it, in fp32.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import cv2

from whatsit.model.process.cores import cores
from whatsit.model.process.prefetch import prefetch
from whatsit.training.clips.settings import Settings
from whatsit.training.clips.trainer import prepare
from whatsit.training.job import Workplace
from whatsit.training.machine import start
from whatsit.training.recipe import read_table, validate

WAYS = {"eager": ["schedule.precision=fp32"], "whatsit": []}


def measure(given: argparse.Namespace, way: str) -> tuple[float, float]:
    """Episodes a second, and the seconds that the first round took beyond the second."""
    settings = validate(Settings, read_table("paper", [*given.set, *WAYS[way]]))
    cv2.setNumThreads(1)
    with ExitStack() as stack:
        machine = stack.enter_context(start(given.device, settings.schedule.precision))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(redirect_stdout(sys.stderr))
        if way == "eager":
            stack.enter_context(patch("whatsit.training.clips.network.fold_norms"))
            stack.enter_context(
                patch("whatsit.training.clips.network.Network._padded", lambda _, b: b.frames.contiguous())
            )
        job = prepare(settings, Workplace(given.root, scratch, machine, check=False))
        for parameter in job.learner.parameters() if way == "eager" else ():
            parameter.data = parameter.data.contiguous()
        times = []
        for _ in range(2):
            began = time.perf_counter()
            for episode in prefetch(lambda number: job.episodes(number, 0), range(given.episodes), min(8, cores())):
                for loss in job.learner.train().losses(episode):
                    loss.backward()  # type: ignore[no-untyped-call]
            loss.item()  # Waits for the GPU.
            times.append(time.perf_counter() - began)
    return given.episodes / times[1], max(0, times[0] - times[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument("--episodes", type=int, default=8)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe")
    given, rates = parser.parse_args(), []
    print("| | Episodes a second | Against the peer | Seconds to warm up |\n|---|---|---|---|")
    for way in WAYS:
        os.environ["THP_MEM_ALLOC_ENABLE"] = str(int(way != "eager"))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rate, warming = process.submit(measure, given, way).result()
        rates.append(rate)
        print(f"| {way} | {rate:.2f} | {rate / rates[0]:.1f} x | {warming:.0f} |", flush=True)


if __name__ == "__main__":
    main()

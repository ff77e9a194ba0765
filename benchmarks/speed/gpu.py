"""How many frames a second one CUDA GPU serves, beside eager torch on it. Prints a Markdown table.

python -m benchmarks.speed.gpu
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.data import DATA
from benchmarks.speed.inputs import RATE, Inputs
from benchmarks.speed.rows import apart
from benchmarks.speed.subject import Subject
from tests.servers import Server

STREAMS, THREADS = 8, 4
"""For each replica."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--replicas", type=int, default=8, help="that share the GPU")
    parser.add_argument("--checkpoints", nargs="+", default=["baseline", "default"])
    given, inputs = parser.parse_args(), Inputs(DATA)
    peer = apart("gpu_stream_rate", inputs.frames, 2)
    print(f"Eager torch: {peer:.0f} frames a second.\n")
    print(f"| | One replica | {given.replicas} replicas | p95 of one stream at {RATE} a second |\n|---|---|---|---|")
    for checkpoint in given.checkpoints:
        with ExitStack() as stack, ThreadPoolExecutor(given.replicas) as threads:
            folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(given.replicas)]
            servers = threads.map(
                stack.enter_context, [Server(one, checkpoint, device="cuda", frame_threads=THREADS) for one in folders]
            )
            subjects = [Subject(server, inputs, 1) for server in servers]
            list(threads.map(lambda subject: subject.user(10), subjects))
            rates = [
                sum(threads.map(lambda subject: subject.frames_a_second(STREAMS), some))
                for some in (subjects[:1], subjects)
            ]
            cells = " | ".join(f"{rate:,.0f}: {rate / peer:.1f} x" for rate in rates)
            print(f"| `{checkpoint}` | {cells} | {1000 * np.percentile(subjects[0].alone.delays, 95):.1f} ms |")


if __name__ == "__main__":
    main()

"""Time the real server from outside, and its peers in the same run. Prints a Markdown table.

Run it on an otherwise idle machine. The first run also makes its videos, which takes about a minute.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.data import DATA
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.rows import ROWS, Peers
from benchmarks.speed.subject import Subject
from tests.servers import Server
from whatsit.model.process.cores import cores


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="all, unless given")
    parser.add_argument("--checkpoints", nargs="+", default=["baseline", "default"], help="names or paths")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--scale", type=float, default=1, help="of each measurement's length; 0.1 is a smoke test")
    parser.add_argument("--out", type=Path, help="also write the table to this file")
    given = parser.parse_args()
    if not given.data.is_dir():
        parser.error(f"the pictures are not in {given.data}: give --data")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"

    inputs = Inputs(given.data)
    peers = Peers(inputs, given.scale)
    table = {name: [ROWS[name].work, ROWS[name].peer(peers)] for name in given.rows}
    for checkpoint in given.checkpoints:
        source = checkpoint if checkpoint in ("baseline", "default") else str(Path(checkpoint).resolve())
        with tempfile.TemporaryDirectory() as folder, Server(Path(folder), source, device="cpu") as server:
            subject = Subject(server, inputs, given.scale)
            for name, cells in table.items():
                cells.append(str(ROWS[name].measure(subject, peers, checkpoint == "baseline")))
                print(f"{checkpoint}, {name}: {cells[-1]}", file=sys.stderr, flush=True)

    heading = ["Work", "Peer", *(f"`{checkpoint}`" for checkpoint in given.checkpoints)]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, ["---"] * len(heading), *table.values())]
    shortened = f" Measurements were scaled by {given.scale}." if given.scale != 1 else ""
    text = "\n".join([*lines, "", f"On {cores()} {platform.machine()} cores, which the clients share.{shortened}\n"])
    print(text)
    if given.out:
        given.out.write_text(text)


if __name__ == "__main__":
    main()

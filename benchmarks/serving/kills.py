"""Kill the service or Redis with SIGKILL while objects are being taught, and count what is lost or half there.

python -m benchmarks.serving.kills [--kills 50]
"""

import argparse
import itertools
import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from benchmarks.data import photos
from tests.servers import S3, Redis, Server, until

VICTIMS = ("service on SQLite", "service on Redis", "Redis", "service on Redis and a folder", "service on Redis and S3")
TEACHERS = 3


@dataclass
class Outcome:
    acknowledged: int = 0
    lost: int = 0
    broken: int = 0
    """Objects that are listed but lack an example, its frames or their features."""


def survive_kills(victim: str, kills: int, folder: Path, files: Sequence[Path]) -> Outcome:
    rng, outcome = random.Random(0), Outcome()
    with ExitStack() as stack:
        redis = stack.enter_context(Redis(folder / "redis")) if "Redis" in victim else None
        s3 = stack.enter_context(S3(folder)) if "S3" in victim else None
        frames = s3.url if s3 else folder / "frames" if "folder" in victim else None
        # The sweep runs among the kills, and must take nothing that was acknowledged.
        options = {"redis_url": redis and redis.url, "frames_url": frames, "sweep_seconds": 4}
        server = stack.enter_context(Server(folder, "baseline", s3.env if s3 else None, **options))
        target = redis if redis and victim == "Redis" else server
        acknowledged: dict[str, list[str]] = {f"round-{number}": [] for number in range(kills)}
        for user, names in acknowledged.items():
            with ThreadPoolExecutor(TEACHERS) as pool:
                for teacher in range(TEACHERS):
                    pool.submit(_teach_until_refused, server, user, teacher, files, names)
                try:
                    until(names.__len__)
                    time.sleep(rng.uniform(0, 0.3))
                finally:
                    target.kill()
            target.start()
        server.kill()  # So that nothing is answered from its memory.
        server.start()
        for user, names in acknowledged.items():
            found = server.objects(user)
            outcome.acknowledged += len(names)
            outcome.lost += len(set(names) - {kept["name"] for kept in found})
            outcome.broken += sum(not _whole(server, user, kept, len(files)) for kept in found)
        outcome.broken += int(server.metric("whatsit_reencoded_total"))
    return outcome


def _teach_until_refused(server: Server, user: str, teacher: int, files: Sequence[Path], names: list[str]) -> None:
    with suppress(httpx2.TransportError):
        for name in (f"{teacher}-{number}" for number in itertools.count()):
            if server.post(f"/users/{user}/objects", *files, name=name).status_code != 201:
                return
            names.append(name)


def _whole(server: Server, user: str, kept: dict[str, Any], examples: int) -> bool:
    paths = [f"/users/{user}/objects/{kept['id']}/examples/{example['id']}/thumbnail" for example in kept["examples"]]
    return len(paths) == examples and all(server.http.get(path).status_code == 200 for path in paths)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    kills, harm = parser.parse_args().kills, 0
    print("| Killed | Kills | Objects acknowledged | Lost | Half there |\n|---|---|---|---|---|")
    for victim in VICTIMS:
        with TemporaryDirectory() as folder:
            outcome = survive_kills(victim, kills, Path(folder), photos()[:2])
        print(f"| {victim} | {kills} | {outcome.acknowledged} | {outcome.lost} | {outcome.broken} |", flush=True)
        harm += outcome.lost + outcome.broken
    return int(harm > 0)


if __name__ == "__main__":
    raise SystemExit(main())

"""Time every route but the stream, and the store's commands, on both stores at the usual size and at ten times it.

    python -m benchmarks.serving.routes [--objects 10] [--checkpoint default]

Each object has two photos. A figure is the median of a few calls, from outside; a command's includes its start.
"""

import argparse
import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.data import photos, video
from tests.servers import Redis, Server

ROUNDS = 5


def measure(server: Server, count: int) -> dict[str, float]:
    times: dict[str, list[float]] = defaultdict(list)
    pictures, http, user = itertools.cycle(photos()), server.http, f"/users/of-{count}"

    def timed(label: str, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        began = time.perf_counter()
        result = call(*args, **kwargs)
        times[label].append(time.perf_counter() - began)
        (result.check_returncode if call == server.run else result.raise_for_status)()
        return result

    for number in range(count):
        server.teach(f"of-{count}", f"object {number}", next(pictures), next(pictures))
    for _ in range(ROUNDS):
        taught = timed(
            "Teach from two photos", server.post, f"{user}/objects", next(pictures), next(pictures), name="a"
        )
        path = f"{user}/objects/{taught.json()['id']}"
        timed("Recognise a photo", server.post, f"{user}/recognize", next(pictures), field="file")
        timed("List objects", http.get, f"{user}/objects")
        timed("Get an object", http.get, path)
        timed("Rename", http.patch, path, json={"name": "b"})
        grown = timed("Add an example", server.post, f"{path}/examples", next(pictures))
        example = f"{path}/examples/{grown.json()['examples'][0]['id']}"
        timed("Get a thumbnail", http.get, f"{example}/thumbnail")
        timed("Delete an example", http.delete, example)
        timed("Recognise straight after that", server.post, f"{user}/recognize", next(pictures), field="file")
        timed(
            "Correct", server.post, f"{user}/corrections", next(pictures), field="file", object_id=taught.json()["id"]
        )
        timed("Delete an object", http.delete, path)
        token = timed("Make a token", http.post, f"{user}/tokens")
        timed("Revoke a token", http.delete, f"{user}/tokens/{token.json()['id']}")
        export = timed("Export", http.get, f"{user}/export")
    frames = timed("Recognise a video, a frame", server.post, f"{user}/recognize", video(), field="file").text
    times["Recognise a video, a frame"][0] /= frames.count("\n")
    timed("Import", server.post, "/users/copy/import", export.content, field="file")
    timed("Delete a user", http.delete, "/users/copy")
    backup = server.folder / f"backup-{count}"
    timed("`whatsit backup`", server.run, "backup", backup)
    http.delete(user)
    timed("`whatsit restore`", server.run, "restore", backup)
    other = "default" if server.settings["checkpoint"] == "baseline" else "baseline"
    timed(f"`whatsit reencode` for `{other}`", server.run, "reencode", "--checkpoint", other)
    http.delete(user)
    for number in range(10 * count):
        server.token(f"user-{number}")
    timed("List ten times as many users", http.get, "/users")
    for number in range(10 * count):
        http.delete(f"/users/user-{number}")
    return {label: statistics.median(seconds) for label, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--objects", type=int, default=10, help="the usual size")
    parser.add_argument("--checkpoint", default="default")
    arguments, columns = parser.parse_args(), {}
    for store in ("SQLite", "Redis"):
        with TemporaryDirectory() as folder, ExitStack() as stack:
            url = stack.enter_context(Redis(Path(folder) / "redis")).url if store == "Redis" else None
            server = stack.enter_context(Server(folder, arguments.checkpoint, redis_url=url))
            for count in (arguments.objects, 10 * arguments.objects):
                columns[f"{store}, {count} objects"] = measure(server, count)
    print("| Milliseconds | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for label in next(iter(columns.values())):
        print(f"| {label} | " + " | ".join(f"{column[label] * 1e3:.0f}" for column in columns.values()) + " |")


if __name__ == "__main__":
    main()

"""Time teaching and recognising, over HTTP and by the commands, on usual files and on ten times as much.

    python -m benchmarks.serving.files [--checkpoint default]

The user has 10 objects. A figure is the median of three calls, from outside; a command's includes its start.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.data import DATA, photos, video
from tests.servers import Server

Files = Sequence[Path]
NEW_USERS = (f"new-{number}" for number in count())


def enlarged(folder: Path, megapixels: float, suffix: str, number: int = 0) -> Path:
    path, height = folder / f"{megapixels}-{number}{suffix}", round((0.75e6 * megapixels) ** 0.5)
    Image.open(sorted(DATA.glob("desk/query/*"))[number]).resize((height * 4 // 3, height)).save(path, quality=92)
    return path


def repeated(folder: Path, source: Path, times: int) -> Path:
    path = folder / f"{times}-{source.name}"
    command = ["ffmpeg", "-v", "error", "-stream_loop", str(times - 1), "-i", source, "-an", "-c", "copy", path]
    subprocess.run([*map(str, command)], check=True)
    return path


def seconds(work: Callable[[Files], object], files: Files) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work(files)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--checkpoint", default="default")
    checkpoint = parser.parse_args().checkpoint
    with TemporaryDirectory() as name, Server(name, checkpoint) as server:
        folder = Path(name)
        for number, photo in enumerate(photos()[::30][:10]):
            server.teach("ann", f"object {number}", photo)

        def recognize(files: Files) -> None:
            server.post("/users/ann/recognize", *files, field="file").raise_for_status()

        def teach(files: Files) -> None:
            server.teach(next(NEW_USERS), "new", *files)

        def command(*words: str) -> Callable[[Files], object]:
            return lambda files: server.run(*(word or next(NEW_USERS) for word in words), *files).check_returncode()

        jpegs, pngs = ([[enlarged(folder, size, suffix)] for size in (1.2, 12)] for suffix in (".jpg", ".png"))
        album = [enlarged(folder, 12, ".jpg", number) for number in range(40)]
        phone = DATA / "media/iphone12-hevc-hlg-rot90-bracelet.mov"
        clips = [[repeated(folder, video(), times)] for times in (1, 10)]
        hdr = [[repeated(folder, phone, times)] for times in (10, 100)]
        rows: dict[str, tuple[Callable[[Files], object], Sequence[Files]]] = {
            "Recognise a JPEG of 1.2 megapixels": (recognize, jpegs),
            "Recognise a PNG of 1.2 megapixels": (recognize, pngs),
            "`whatsit recognize` the JPEG": (command("recognize", "ann"), jpegs),
            "Recognise 3 s of 480p video": (recognize, clips),
            "`whatsit recognize` the video": (command("recognize", "ann"), clips),
            "Recognise 3 s of a phone's 1080p HDR": (recognize, hdr),
            "Teach from 4 JPEGs of 12 megapixels": (teach, [album[:4], album]),
            "Teach from the HDR video": (teach, hdr),
            "`whatsit teach` from the video": (command("teach", "", "new"), clips),
        }
        print("| Milliseconds | Usual | Ten times as much |\n|---|---|---|")
        for label, (work, sizes) in rows.items():
            print(f"| {label} |", " | ".join(f"{1000 * seconds(work, files):,.0f}" for files in sizes), "|", flush=True)


if __name__ == "__main__":
    main()

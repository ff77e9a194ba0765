"""Makes the README's picture: the live view on a laptop, and find mode on a phone.

    python -m benchmarks.figures.screenshot

The camera plays a video from OpenCV's documentation (Apache-2.0), a later part of one that was taught from.
"""

import argparse
import io
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw
from playwright.sync_api import Browser

from benchmarks.data import DATA
from benchmarks.figures.chromium import chromium
from whatsit.model.media.reading import read_frames
from whatsit.service.client import Client

ROOT = Path(__file__).resolve().parents[2]
NAMES = {"box": "biscuit box", "cup": "travel mug"}
MARGIN = 28


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--videos", type=Path, default=DATA / "videos")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images/screenshot.jpg")
    args = parser.parse_args()

    key = secrets.token_urlsafe()
    with serving(key) as url, Client(url, key) as client:
        for folder, name in NAMES.items():
            client.user("me").teach(name, args.videos / "teach" / folder / "0.mp4")
        link = f"{url}/#token={key}"
        with chromium(list(read_frames(args.videos / "later/box.mp4", 640))[-20:]) as browser:
            laptop = shoot(browser, link, None, viewport={"width": 1080, "height": 720})
        upright = (frame[:, 110:470].copy() for frame in read_frames(args.videos / "later/cup.mp4", 640))
        with chromium(list(upright)[:10]) as browser:
            phone = shoot(browser, link, NAMES["cup"], viewport={"width": 350, "height": 720}, color_scheme="dark")

    sheet = Image.new("RGB", (laptop.width + phone.width + 3 * MARGIN, laptop.height + 2 * MARGIN), "#0b5d57")
    for left, screen in ((MARGIN, laptop), (laptop.width + 2 * MARGIN, phone)):
        corners = Image.new("L", screen.size)
        ImageDraw.Draw(corners).rounded_rectangle((0, 0, *screen.size), 18, 255)
        sheet.paste(screen, (left, MARGIN), corners)
    sheet.save(args.out, quality=85, optimize=True, subsampling=0)
    print(f"Wrote {args.out}")


def shoot(browser: Browser, link: str, sought: str | None, **device: Any) -> Image.Image:
    page = browser.new_page(permissions=["camera"], **device)
    page.goto(link)
    page.get_by_label("Look for").select_option(label=sought or "Any of my things")
    page.get_by_role("button", name="Start camera").click()
    page.locator("#candidates .present").wait_for(timeout=120_000)
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)  # The stream's window fills.
    return Image.open(io.BytesIO(page.screenshot()))


@contextmanager
def serving(key: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "whatsit", "serve", "--port", str(port), "--data-dir", folder]
        env = {**os.environ, "WHATSIT_API_KEY": key, "WHATSIT_REDIS_URL": "", "WHATSIT_LOG_LEVEL": "warning"}
        env["XDG_STATE_HOME"] = folder  # So that the user's own commands don't find this server.
        with subprocess.Popen(command, env=env) as server, Client(url, key) as client:
            try:
                deadline = time.monotonic() + 600  # The first start downloads and compiles the model.
                while not client.ready():
                    if server.poll() is not None or time.monotonic() > deadline:
                        sys.exit("The server didn't start.")
                    time.sleep(0.2)
                yield url
            finally:
                server.kill()


if __name__ == "__main__":
    main()

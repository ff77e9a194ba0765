"""The machine's Chromium, driven by Playwright, with a camera that plays given pictures."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from whatsit.model.media import jpeg
from whatsit.model.picture import Picture

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def program() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def chromium(frames: Iterable[Picture]) -> Iterator[Browser]:
    """The camera loops over `frames`, 30 a second. It is denied unless a context is granted the "camera" permission."""
    if program() is None:
        raise FileNotFoundError("Chromium is not on PATH. On Debian: apt-get install chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        footage = Path(folder, "camera.mjpeg")
        footage.write_bytes(b"".join(map(jpeg.encode, frames)))
        camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={footage}"]
        arguments = [*_QUIET, *camera, "--deny-permission-prompts", "--disable-gpu"]
        with playwright.chromium.launch(executable_path=program(), args=arguments) as browser:
            yield browser

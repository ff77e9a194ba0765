"""How commands find a server on the same machine: it leaves a private record of its address, and of a key it made."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

from platformdirs import user_state_path


def local_url(host: str, port: int | str) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def find_server(url: str | None = None, key: str | None = None) -> tuple[str, str | None]:
    """The address and secret to use: those given, else the environment's, else the newest local server's.

    A local server's key is never returned for another address.
    """
    url = url or os.environ.get("WHATSIT_URL")
    if not url and (port := os.environ.get("WHATSIT_PORT")):
        url = local_url(os.environ.get("WHATSIT_HOST") or "127.0.0.1", port)
    records = _records()
    if url:
        records = [record for record in records if _address(record["url"]) == _address(url)]
    elif folder := os.environ.get("WHATSIT_DATA_DIR"):
        records = [record for record in records if record["data_dir"] == str(Path(folder).expanduser().resolve())]
    found = records[0] if records else {"url": "http://127.0.0.1:8000"}
    return (url or found["url"]).rstrip("/"), key or os.environ.get("WHATSIT_API_KEY") or found.get("key")


@contextmanager
def announced(url: str, key: str | None, data_dir: Path) -> Iterator[None]:
    record = _folder() / f"{urlsplit(url).port}.json"
    try:
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=record.parent, delete=False) as file:  # Only its owner can read it.
            json.dump({"url": url, "key": key, "data_dir": str(data_dir.resolve())}, file)
        Path(file.name).replace(record)
    except OSError as error:
        logging.getLogger(__name__).info("Commands on this machine will need the address and key: %s", error)
    try:
        yield
    finally:
        with suppress(OSError):
            record.unlink()


def _folder() -> Path:
    return user_state_path("whatsit") / "servers"


def _records() -> list[dict[str, str]]:
    """Newest first."""
    dated = []
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError):
            dated.append((path.stat().st_mtime, json.loads(path.read_text())))
    return [record for _, record in sorted(dated, key=lambda pair: -pair[0])]


def _address(url: str) -> str:
    return urlsplit(url).netloc.lower().replace("localhost:", "127.0.0.1:")

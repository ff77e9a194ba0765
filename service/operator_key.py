"""The operator's key: given, or made once and kept."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlencode

from whatsit.model.errors import WhatsitError
from whatsit.service.settings import Settings
from whatsit.service.store.base import Store

NOTE = "operator-key"


def operator_key(settings: Settings, store: Store) -> tuple[str, bool]:
    """The key, and whether it was made just now.

    Replicas share the key in Redis. A key from the days on SQLite becomes that key, so links go on working.
    """
    if settings.api_key and (given := settings.api_key.get_secret_value().strip()):
        return given, False
    path = settings.data_dir / "operator.key"
    fresh = "wk_" + secrets.token_urlsafe(32)  # A leading hyphen would look like an option.
    if settings.redis_url:
        if not store.note(NOTE):
            store.put_note(NOTE, (_read(path) if path.exists() else fresh).encode(), replace=False)
        key = (store.note(NOTE) or fresh.encode()).decode()
        return key, key == fresh
    if not path.exists():
        # A temporary file is private, and linking it means that the key is there whole or not at all.
        with NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            print(fresh, file=file, flush=True)
            os.fsync(file.fileno())
            path.hardlink_to(file.name)
    key = _read(path)
    return key, key == fresh


def sign_in_link(url: str, key: str) -> str:
    return f"{url.rstrip('/')}/#{urlencode({'token': key})}"


def _read(path: Path) -> str:
    if key := path.read_text().strip():
        return key
    raise WhatsitError("empty_key", f"{path} is empty. Delete it to get a new key.")

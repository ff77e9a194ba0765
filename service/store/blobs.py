"""Where kept frames lie when they are not in the store: a folder, or an S3 bucket."""

import logging
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Protocol

from obstore.exceptions import BaseError
from obstore.store import S3Store

from whatsit.model.errors import WhatsitError
from whatsit.service.errors import Unavailable

log = logging.getLogger(__name__)


class Blobs(Protocol):
    """Thread-safe and blocking. A key is `folder/name`."""

    def put(self, key: str, value: bytes) -> None:
        """Whole and durably."""

    def get(self, key: str) -> bytes | None: ...

    def delete(self, keys: Sequence[str]) -> None:
        """Those that aren't there are no error."""

    def names(self, folder: str) -> list[str]:
        """Also of what a killed `put` left behind."""


def open_blobs(url: str) -> Blobs:
    if url.startswith("s3://"):
        return Bucket(url)
    if "://" in url:
        raise WhatsitError("invalid_setting", "--frames-url is a folder's path, or s3://BUCKET/PREFIX.")
    return Folder(Path(url).expanduser().absolute())


class Folder:
    """obstore's own local store neither syncs a file nor lists the part of one that a crash has left."""

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._root = root

    def put(self, key: str, value: bytes) -> None:
        path = self._root / key
        partial = path.with_suffix(f".{secrets.token_hex(4)}")
        for folder in reversed(Path(key).parents[:-1]):
            (self._root / folder).mkdir(mode=0o700, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(value)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        for folder in Path(key).parents:
            descriptor = os.open(self._root / folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self._root / key).read_bytes()
        return None

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            (self._root / key).unlink(missing_ok=True)

    def names(self, folder: str) -> list[str]:
        return [path.name for path in (self._root / folder).glob("*")]


class Bucket:
    """Its endpoint, region and credentials come from the usual `AWS_` variables."""

    def __init__(self, url: str) -> None:
        with _translated():
            self._store = S3Store.from_url(
                url,
                client_options={"allow_http": True, "timeout": "20s"},
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=20)},
            )

    def put(self, key: str, value: bytes) -> None:
        with _translated():
            self._store.put(key, value, use_multipart=False)

    def get(self, key: str) -> bytes | None:
        with _translated(), suppress(FileNotFoundError):
            return bytes(self._store.get(key).bytes())
        return None

    def delete(self, keys: Sequence[str]) -> None:
        with _translated():
            self._store.delete(list(keys))

    def names(self, folder: str) -> list[str]:
        with _translated():
            return [entry["path"].rpartition("/")[2] for page in self._store.list(folder) for entry in page]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        log.warning("the bucket of --frames-url failed", extra={"cause": str(error).partition("\n")[0]})
        raise Unavailable("store_unavailable", "The bucket of --frames-url can't be used. Try again.") from error

"""Choosing the store, and where its frames lie."""

import secrets

from whatsit.model.errors import WhatsitError
from whatsit.service.settings import Settings
from whatsit.service.store.base import Store
from whatsit.service.store.blobs import open_blobs
from whatsit.service.store.storage import Storage

FRAMES_NOTE = "frames-folder"


def open_store(settings: Settings, *, create: bool = True) -> Store:
    if settings.redis_url:
        from whatsit.service.store.redis import RedisStore

        return RedisStore(settings.redis_url.get_secret_value(), trusted=settings.redis_trusted)

    from whatsit.service.store.sqlite import SqliteStore

    if create:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return SqliteStore(settings.data_dir / "whatsit.sqlite", create=create)


def open_storage(settings: Settings, *, create: bool = True, folder: str = "") -> Storage:
    """A store that has once had blobs remembers their folder. `folder` is the one that it takes if it has none yet."""
    store = open_store(settings, create=create)
    blobs = open_blobs(settings.frames_url) if settings.frames_url else None
    kept = store.note(FRAMES_NOTE)
    if blobs and create:
        folder = kept.decode() if kept else folder or secrets.token_hex(8)
        blobs.put(
            probe := f"{folder}/probe-{secrets.token_hex(4)}", b""
        )  # A wrong address fails now, not at an upload.
        blobs.delete([probe])
        if not kept:
            store.raise_format()
            store.put_note(FRAMES_NOTE, folder.encode(), replace=False)
            kept = store.note(FRAMES_NOTE)
    if kept and not blobs:
        store.close()
        raise WhatsitError("no_frames_url", "This store keeps its frames outside. Say where with --frames-url.")
    return Storage(store, settings.sweep_seconds, blobs if kept else None, (kept or b"").decode())

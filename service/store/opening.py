"""Choosing the store."""

from service.settings import Settings
from service.store.base import Store


def open_store(settings: Settings, *, create: bool = True) -> Store:
    if settings.redis_url:
        from service.store.redis import RedisStore

        return RedisStore(settings.redis_url.get_secret_value(), trusted=settings.redis_trusted)

    from service.store.sqlite import SqliteStore

    if create:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return SqliteStore(settings.data_dir / "whatsit.sqlite", create=create)

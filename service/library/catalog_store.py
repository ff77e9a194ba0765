"""Reading and changing catalogs. Every write is conditional on the version that was read, so none is lost."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from whatsit.service.errors import FramesMissing, Full, Invalid, Unavailable
from whatsit.service.library.access import Access, digest, user_deleted
from whatsit.service.library.cache import UserCache
from whatsit.service.library.catalog import CATALOG, Catalog, Receipt, frames_field, new_id
from whatsit.service.library.quotas import check_quotas
from whatsit.service.settings import MB, Settings
from whatsit.service.store.base import VERSION, Fields
from whatsit.service.store.storage import Lease, Storage

NOBODY = Catalog()
RECEIPTS = 200
ERASURE_SECONDS = 24 * 3600
PARSED = 10
"""About how many times more memory a catalog takes than its JSON."""


class Stale(Exception):
    """A field that a catalog names is gone, because the user has changed since."""


@dataclass(frozen=True)
class Change:
    catalog: Catalog
    put: Fields = ()
    made: tuple[str, ...] = ()
    """The ids that the reply is about."""
    frees: bool = False


@dataclass(frozen=True)
class Once:
    """An Idempotency-Key, and a digest of the request that came with it."""

    key: str
    request: str

    def applied(self, catalog: Catalog) -> tuple[str, ...] | None:
        receipt = catalog.receipts.get(digest(self.key))
        if receipt and receipt.request != self.request:
            raise Invalid("idempotency_key_reused", "This Idempotency-Key was used for another request. Use a new one.")
        return receipt.made if receipt else None

    def noted(self, change: Change) -> Catalog:
        receipts = [
            *change.catalog.receipts.items(),
            (digest(self.key), Receipt(request=self.request, made=change.made)),
        ]
        return change.catalog.but(receipts=dict(receipts[-RECEIPTS:]))


def attempts() -> Iterator[None]:
    """Turns at something that another writer can get in the way of."""
    for attempt in range(50):
        yield
        time.sleep(random.uniform(0, 0.004 * attempt))
    raise Unavailable("user_busy", "This user is being changed by too many requests at once. Try again.")


def read_frames(storage: Storage, user: str, example_id: str) -> bytes:
    (value,) = storage.read(user, [field := frames_field(example_id)])
    if value is not None:
        return value
    if field in read_catalog(storage, user).frames_fields():
        raise FramesMissing("frames_missing", "The server has lost this example's frames. Delete it, and add another.")
    raise Stale


def read_catalog(storage: Storage, user: str) -> Catalog:
    (text,) = storage.read(user, [CATALOG])
    return Catalog.model_validate_json(text) if text else NOBODY


def write_catalog(
    storage: Storage, user: str, before: Catalog, change: Change, lease: Lease | None = None
) -> tuple[Catalog, int] | None:
    """Commit a change and drop what is no longer named. Return the catalog and its size, or None if too late."""
    version = new_id()
    after = change.catalog.but(version=version, life=change.catalog.life or new_id())
    text = after.model_dump_json().encode()
    put = chain(change.put, [(CATALOG, text), (VERSION, version.encode())])
    expected, drop = before.version.encode() if before.version else None, sorted(before.fields() - after.fields())
    return (after, len(text)) if storage.commit(user, expected, put, drop, frees=change.frees, lease=lease) else None


class CatalogStore:
    def __init__(self, storage: Storage, settings: Settings) -> None:
        self.storage = storage
        self.store = storage.store
        self.settings = settings
        self.cache: UserCache[Catalog] = UserCache(settings.cache_mb * MB // 8)

    def get(self, user: str, known: Catalog | None = None) -> Catalog:
        """The catalog as it is now. If it hasn't changed, this costs one small read."""
        (version,) = self.store.read(user, [VERSION])
        for catalog in (known, self.cache.get(user)):
            if catalog and version and catalog.version == version.decode():
                return catalog
        (text,) = self.store.read(user, [CATALOG]) if version else (None,)
        if not text:
            self.cache.forget(user)
            return NOBODY
        catalog = Catalog.model_validate_json(text)
        self.cache.put(user, catalog, PARSED * len(text))
        return catalog

    def open(self, access: Access, known: Catalog | None = None) -> Catalog:
        catalog = self.get(access.user, known)
        access.check(catalog)
        return catalog

    def enter(self, user: str, token: str | None) -> Access:
        catalog = self.get(user)
        access = Access(user, token, catalog.life, None if catalog.life or token else self._erasure(user))
        access.check(catalog)
        return access

    def change(self, access: Access, edit: Callable[[Catalog], Change], once: Once | None = None) -> tuple[str, ...]:
        """Apply `edit` to the current catalog, again if another writer came first. Return the ids that it made."""
        lease = Lease()
        for _ in attempts():
            before = self.open(access)
            if not access.life and self._erasure(access.user) != access.erasure:
                raise user_deleted()
            if once and (made := once.applied(before)) is not None:
                return made
            with suppress(Stale):
                change = edit(before)
                check_quotas(before, change.catalog, self.settings)
                if once:
                    change = Change(once.noted(change), change.put, change.made)
                if self.write(access.user, before, change, lease):
                    return change.made
        raise AssertionError

    def write(self, user: str, before: Catalog, change: Change, lease: Lease | None = None) -> bool:
        if written := write_catalog(self.storage, user, before, change, lease):
            self.cache.put(user, written[0], PARSED * written[1])
        return bool(written)

    def erase(self, user: str) -> None:
        # The mark stops an upload that began before the user existed. A full store refuses that upload by itself.
        with suppress(Full):
            self.store.put_note(f"erased:{digest(user)}", new_id().encode(), replace=True, seconds=ERASURE_SECONDS)
        self.storage.erase(user)
        self.cache.forget(user)

    def _erasure(self, user: str) -> bytes | None:
        return self.store.note(f"erased:{digest(user)}")

"""Copying every user from one store to another. A backup is a SQLite store, so this backs up, restores and moves."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from tqdm import tqdm

from whatsit.model.errors import WhatsitError
from whatsit.service.errors import FramesMissing
from whatsit.service.library.catalog import Catalog
from whatsit.service.library.catalog_store import Change, Stale, attempts, read_catalog, read_frames, write_catalog
from whatsit.service.library.sweeper import plan_retiring
from whatsit.service.store.storage import FRAMES, Lease, Storage

CACHED = {"version", "fingerprints"}


def copy_users(source: Storage, target: Storage, *, replace: bool = False) -> int:
    """Each user is copied whole, as they were at one moment. A run that was cut short can be repeated."""
    users = sorted(source.store.users())
    if not replace:
        for user in sorted(set(users) & set(target.store.users())):
            there = read_catalog(target, user)
            if there.version and not _same(read_catalog(source, user), there):
                message = (
                    f"User {user!r} is there already and differs, so nothing was copied. --replace overwrites them."
                )
                raise WhatsitError("user_exists", message)
    plan_retiring(target)
    return sum(_copy(source, target, user) for user in tqdm(users, unit=" users", disable=None))


def _copy(source: Storage, target: Storage, user: str) -> bool:
    lease = Lease()
    for _ in attempts():
        catalog, before = read_catalog(source, user), read_catalog(target, user)
        if not catalog.version:
            return False
        with suppress(Stale):
            change = Change(catalog, _fields(source, user, catalog))
            if _same(catalog, before) or write_catalog(target, user, before, change, lease):
                return True
    raise AssertionError


def _fields(store: Storage, user: str, catalog: Catalog) -> Iterator[tuple[str, bytes]]:
    for field in catalog.frames_fields():
        try:
            yield field, read_frames(store, user, field.removeprefix(FRAMES))
        except FramesMissing:
            tqdm.write(f"whatsit: {field} of user {user!r} is missing, and is left out.", sys.stderr)
    for field in catalog.fields() - catalog.frames_fields():
        if value := store.read(user, [field])[0]:  # Features and sightings needn't be there.
            yield field, value


def _same(one: Catalog, other: Catalog) -> bool:
    return one.model_dump(exclude=CACHED) == other.model_dump(exclude=CACHED)

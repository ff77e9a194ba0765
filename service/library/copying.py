"""Copying every user from one store to another. A backup is a SQLite store, so this backs up, restores and moves."""

from collections.abc import Iterator
from contextlib import suppress

from tqdm import tqdm

from model.errors import WhatsitError
from service.library.catalog import Catalog
from service.library.catalogs import Change, Stale, attempts, read_catalog, read_field, write_catalog
from service.store.base import Store


def copy_users(source: Store, target: Store, *, replace: bool = False) -> int:
    """Each user is copied whole, as they were at one moment. A run that was cut short can be repeated."""
    users = sorted(source.users())
    if not replace:
        for user in sorted(set(users) & set(target.users())):
            if not _same(read_catalog(source, user), read_catalog(target, user)):
                message = (
                    f"User {user!r} is there already and differs, so nothing was copied. --replace overwrites them."
                )
                raise WhatsitError("user_exists", message)
    return sum(_copy(source, target, user) for user in tqdm(users, unit=" users", disable=None))


def _copy(source: Store, target: Store, user: str) -> bool:
    for _ in attempts():
        catalog, before = read_catalog(source, user), read_catalog(target, user)
        if not catalog.version:
            return False
        with suppress(Stale):
            change = Change(catalog, _fields(source, user, catalog))
            if _same(catalog, before) or write_catalog(target, user, before, change):
                return True
    raise AssertionError


def _fields(store: Store, user: str, catalog: Catalog) -> Iterator[tuple[str, bytes]]:
    for field in catalog.frames_fields():
        yield field, read_field(store, user, field)
    for field in catalog.features_fields():
        with suppress(Stale):  # Only a cache.
            yield field, read_field(store, user, field)


def _same(one: Catalog, other: Catalog) -> bool:
    return one.model_dump(exclude={"version"}) == other.model_dump(exclude={"version"})

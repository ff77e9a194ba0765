"""The store and the blobs as one. Bulk is written ahead of a small commit, and deleted after one.

Before it writes ahead or deletes, it plans a chore that sweeps up whatever the catalog doesn't name. So a crash at any
point loses nothing that was committed, and leaves nothing behind for long.
"""

import hashlib
import logging
import math
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from whatsit.service.errors import Unavailable
from whatsit.service.store.base import Fields, Store
from whatsit.service.store.blobs import Blobs

log = logging.getLogger(__name__)

FRAMES = "frames:"
BATCH_BYTES = 2_000_000
BATCH_FIELDS = 3
"""That are deleted at once. SQLite needs room in its log for the zeros that overwrite them."""
SWEEP, SCRUB = "sweep:", "scrub:"
"""Chores: for one user, and for the store's own files."""


@dataclass
class Lease:
    """One writer's fields that were written ahead. They are safe from the sweep while the lease is renewed."""

    written: set[str] = field(default_factory=set)
    renewed: float = -math.inf


class Storage:
    def __init__(self, store: Store, sweep_seconds: float, blobs: Blobs | None = None, folder: str = "") -> None:
        """`folder` sets this store's blobs apart from those of any other in the same place."""
        self.store = store
        self.blobs = blobs
        self.folder = folder
        self.sweep_seconds = sweep_seconds

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        """The store goes first, since frames only ever move out of it."""
        values = self.store.read(user, fields)
        for place, name in enumerate(fields):
            if values[place] is None and self.blobs and name.startswith(FRAMES):
                values[place] = self.blobs.get(self._key(user, name))
        return values

    def commit(
        self,
        user: str,
        expected: bytes | None,
        put: Fields,
        drop: Sequence[str] = (),
        *,
        frees: bool,
        lease: Lease | None = None,
    ) -> bool:
        """As `Store.commit`, but `put` may be lazy and larger than memory. Its bulk comes first.

        A writer that tries again with the same `lease` doesn't write the same bulk again.
        """
        lease = lease or Lease()
        last = self._write_ahead(user, put, lease)
        if lease.written:
            self._renew(user, lease)
        later = drop if len(drop) > BATCH_FIELDS or (self.blobs and any(map(_is_frames, drop))) else ()
        if later:
            self._plan_sweep(user)
        if frees:
            self.plan_scrub()
        if not self.store.commit(user, expected, last, () if later else drop, frees=frees):
            if lease.written:
                self._plan_sweep(user)
            return False
        self._drop_or_leave(user, later)
        return True

    def erase(self, user: str) -> None:
        """The sweep's name holds their id, so it is called off unless it may have something left to do."""
        needed = self.store.due(SWEEP + user) is not None
        due = self._plan_sweep(user)
        self.plan_scrub()
        try:
            doomed = self.bulk(user)
        except Unavailable:
            doomed, needed = set(), True
        self.store.erase(user)
        if self._drop_or_leave(user, doomed) and not needed:
            with suppress(Unavailable):
                self.store.finish(SWEEP + user, due)

    def bulk(self, user: str) -> set[str]:
        """The names of all of a user's frames and features, whether or not their catalog has them."""
        names = self.blobs.names(self._key(user, FRAMES)[:-1]) if self.blobs else []
        return {name for name in self.store.fields(user) if _is_bulk(name)} | {FRAMES + name for name in names}

    def drop(self, user: str, fields: Collection[str]) -> None:
        names = sorted(fields)
        for start in range(0, len(names), BATCH_FIELDS):
            self.store.drop(user, names[start : start + BATCH_FIELDS])
        if self.blobs and (keys := [self._key(user, name) for name in names if _is_frames(name)]):
            self.blobs.delete(keys)
        if names:
            self.plan_scrub()

    def move_frames(self, user: str) -> None:
        """From the store to the blobs. Nothing that a reader sees changes."""
        assert self.blobs
        for name in filter(_is_frames, self.store.fields(user)):
            if value := self.store.read(user, [name])[0]:
                self._plan_sweep(user)  # Its example may be deleted meanwhile.
                self.blobs.put(self._key(user, name), value)
                self.store.drop(user, [name])
                self.plan_scrub()

    def plan_scrub(self) -> None:
        """Deletions that are close in time share one. It is never due in the next moments, while this one commits."""
        period = self.sweep_seconds
        due = math.ceil(time.time() / period + 0.5) * period
        if self.store.due(name := f"{SCRUB}{due:.0f}") is None:
            self.store.plan(name, due)

    def close(self) -> None:
        self.store.close()

    def _write_ahead(self, user: str, put: Fields, lease: Lease) -> list[tuple[str, bytes]]:
        """Returns the few fields that are left for the commit itself."""
        batch: list[tuple[str, bytes]] = []
        for name, value in put:
            if name in lease.written:
                continue
            if self.blobs and _is_frames(name):
                self._renew(user, lease)
                self.blobs.put(self._key(user, name), value)
                lease.written.add(name)
                continue
            if _is_bulk(name) and batch and sum(len(one) for _, one in batch) + len(value) > BATCH_BYTES:
                self._renew(user, lease)
                self.store.put(user, batch)
                lease.written |= {written for written, _ in batch}
                batch = []
            batch.append((name, value))
        return batch

    def _renew(self, user: str, lease: Lease) -> None:
        now = time.time()
        if lease.written and now - lease.renewed > self.sweep_seconds * 0.75:
            raise Unavailable("store_unavailable", "The store was too slow, so nothing was changed. Try again.")
        if now - lease.renewed > self.sweep_seconds / 10:
            self._plan_sweep(user)
            lease.renewed = now

    def _plan_sweep(self, user: str) -> float:
        self.store.plan(SWEEP + user, due := time.time() + self.sweep_seconds)
        return due

    def _drop_or_leave(self, user: str, fields: Collection[str]) -> bool:
        """Says whether they are gone. The change is committed, so it must not fail now."""
        try:
            self.drop(user, fields)
        except (Unavailable, OSError) as error:
            log.warning("deleted frames are left for the sweep", extra={"cause": type(error).__name__})
            return False
        return True

    def _key(self, user: str, name: str) -> str:
        return f"{self.folder}/{hashlib.sha256(user.encode()).hexdigest()}/{name.removeprefix(FRAMES)}"


def _is_frames(name: str) -> bool:
    return name.startswith(FRAMES)


def _is_bulk(name: str) -> bool:
    return ":" in name

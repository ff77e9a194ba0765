"""Chores in the background. They are planned in the store, so they outlast a crash and any replica can do them."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress

from whatsit.service.errors import Refusal
from whatsit.service.library.catalog_store import CatalogStore, Change, attempts, read_catalog
from whatsit.service.store.storage import SCRUB, SWEEP, Storage

log = logging.getLogger(__name__)

MOVE, RETIRE = "move", "retire"
"""Chores for all users: moving frames out of the store, and removing the features of retired checkpoints."""
SERVING_PERIODS = 5
"""A checkpoint is retired once no replica has served it for this many of `sweep_seconds`."""


def keep_features(storage: Storage, fingerprint: str, seconds: float) -> None:
    storage.store.put_note(f"serving:{fingerprint}", b"1", replace=True, seconds=round(seconds) + 1)


def plan_retiring(storage: Storage, periods: int = SERVING_PERIODS + 2) -> None:
    storage.store.plan(RETIRE, time.time() + periods * storage.sweep_seconds)


class Sweeper:
    def __init__(self, catalogs: CatalogStore, fingerprint: str, lane: Executor, at_once: int) -> None:
        self._catalogs = catalogs
        self._storage = storage = catalogs.storage
        self._store = storage.store
        self._fingerprint = fingerprint
        self._lane = lane
        self._free = threading.Semaphore(at_once)
        self._period = storage.sweep_seconds
        self._closed = threading.Event()
        if storage.blobs and not self._store.note(MOVE):
            self._store.plan(MOVE, 0)
        if self._store.note(RETIRE) != fingerprint.encode():
            plan_retiring(storage)
        threading.Thread(target=self._run, name="sweeper", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        announced = 0.0
        while not self._closed.is_set():
            with suppress(Refusal):  # The store is full or away, and logs why.
                if time.time() - announced > self._period:
                    keep_features(self._storage, self._fingerprint, SERVING_PERIODS * self._period)
                    announced = time.time()
            with suppress(Refusal):
                while self._start_one():
                    pass
            self._closed.wait(min(5, self._period / 4))

    def _start_one(self) -> bool:
        if not self._free.acquire(timeout=1):
            return False
        taken = None
        try:
            if not self._closed.is_set() and (taken := self._store.take(until := time.time() + self._period)):
                self._lane.submit(self._do, taken, until)
        finally:
            if not taken:
                self._free.release()
        return bool(taken)

    def _do(self, chore: str, until: float) -> None:
        """A chore that fails or is cut short falls due again at `until`."""
        try:
            if chore.startswith(SWEEP):
                done = self._sweep(chore.removeprefix(SWEEP), until)
            elif chore.startswith(SCRUB):
                done = self._store.scrub()
            else:
                return self._move() if chore == MOVE else self._retire()
            if done:
                self._store.finish(chore, until)
        except Exception:
            if not self._closed.is_set():
                log.exception("a chore failed, and will be tried again", extra={"chore": chore.partition(":")[0]})
        finally:
            self._free.release()

    def _sweep(self, user: str, until: float) -> bool:
        """A writer plans the sweep anew before it writes ahead. If none has, what was listed belongs to none."""
        listed = self._storage.bulk(user)
        catalog = read_catalog(self._storage, user)
        if self._store.due(SWEEP + user) != until:
            return False
        self._storage.drop(user, listed - catalog.fields())
        if not catalog.version:
            self._storage.plan_scrub()  # This chore's name holds their id.
        return True

    def _move(self) -> None:
        for user in self._everyone(MOVE):
            self._storage.move_frames(user)
        self._store.put_note(MOVE, b"done", replace=True)

    def _retire(self) -> None:
        served = {self._fingerprint: True}
        for user in self._everyone(RETIRE):
            for _ in attempts():
                catalog = read_catalog(self._storage, user)
                for name in set(catalog.fingerprints):
                    served[name] = served.get(name) or bool(self._store.note(f"serving:{name}"))
                kept = tuple(name for name in catalog.fingerprints if served[name])
                change = Change(catalog.but(fingerprints=kept), frees=True)
                if kept == catalog.fingerprints or self._catalogs.write(user, catalog, change):
                    break
        if sum(served.values()) > 1:
            plan_retiring(self._storage, 6 * SERVING_PERIODS)
        else:
            self._store.put_note(RETIRE, self._fingerprint.encode(), replace=True)

    def _everyone(self, chore: str) -> Iterator[str]:
        """Keeps the chore from other replicas as it goes, and finishes it at the end."""
        until = 0.0
        for user in [*self._store.users(), None]:
            if self._closed.is_set():
                raise InterruptedError
            if until - time.time() < self._period / 2:
                self._store.plan(chore, until := time.time() + self._period)
            if user:
                yield user
        self._store.finish(chore, until)

"""A user as the recogniser needs them. All their requests and streams share one copy, and one build of it."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakSet, WeakValueDictionary

from cachetools import TTLCache

from whatsit.model.example import Correction, Learnt
from whatsit.model.recognizer import Memory, Recognizer
from whatsit.service.errors import Unavailable
from whatsit.service.library.access import Access
from whatsit.service.library.cache import UserCache
from whatsit.service.library.catalog import Catalog
from whatsit.service.library.catalog_store import NOBODY, CatalogStore, Stale
from whatsit.service.library.features import Features
from whatsit.service.settings import MB

REFRESH_SECONDS = 0.3
"""How long anything goes on without asking the store whether its user has changed."""
ABANDONED_SECONDS = 3
"""A build that nobody has asked after for this long stops. What it has learnt so far is kept."""
LARGE_USERS, LARGE_SECONDS = 2, 60
"""Users who would take over half of the cache are kept beside it: this many, for this long after their last use."""


@dataclass(frozen=True, eq=False)
class LoadedUser:
    catalog: Catalog
    learnt: Mapping[str, Learnt]
    """By revision."""
    memory: Memory

    @cached_property
    def size(self) -> int:
        records = sum(len(item.examples) + 1 for item in self.catalog.taught()) + len(self.catalog.tokens) + 1
        return self.memory.nbytes + sum(len(learnt.features) for learnt in self.learnt.values()) + 2000 * records


@dataclass
class _Build:
    started: float = field(default_factory=time.monotonic)
    wanted: float = field(default_factory=time.monotonic)
    result: Future[LoadedUser | None] = field(default_factory=Future)


class UserLoader:
    def __init__(self, catalogs: CatalogStore, features: Features, recognizer: Recognizer) -> None:
        self._catalogs = catalogs
        self._features = features
        self._recognizer = recognizer
        self.blank = LoadedUser(NOBODY, {}, recognizer.remember({}))
        self._room = catalogs.settings.cache_mb * MB * 7 // 8
        self._cache: UserCache[LoadedUser] = UserCache(self._room)
        self._large: TTLCache[str, LoadedUser] = TTLCache(LARGE_USERS, LARGE_SECONDS)
        self._newest: WeakValueDictionary[str, LoadedUser] = WeakValueDictionary()
        self._alive: WeakSet[LoadedUser] = WeakSet()
        self._builds: dict[str, _Build] = {}
        self._lock = threading.Lock()

    def get(self, access: Access) -> LoadedUser:
        """As the store had them at some moment since this call. Access is checked all the while that it waits."""
        asked = time.monotonic()
        while True:
            _, loaded = self.poll(access, None, asked)
            if loaded:
                return loaded

    def poll(self, access: Access, known: Catalog | None, since: float) -> tuple[Catalog, LoadedUser | None]:
        """Their catalog as it is now and, unless that takes over `REFRESH_SECONDS`, their memory as of `since`."""
        catalog, user = self._catalogs.open(access, known), access.user
        if not catalog.version:
            self.forget(user)
            return catalog, self.blank
        with self._lock:
            self._large.expire()
            loaded = self._newest.get(user)
            if loaded and (loaded.catalog.version == catalog.version or _teaches_the_same(loaded, catalog)):
                current = loaded if loaded.catalog.version == catalog.version else replace(loaded, catalog=catalog)
                return catalog, self._keep(user, current)
            if not (build := self._builds.get(user)):
                build = _Build()
                build.result = self._recognizer.scheduler.builds.submit(self._build, user, build)
                self._builds[user] = build
            build.wanted = time.monotonic()
        if wait([build.result], REFRESH_SECONDS).done and (loaded := build.result.result()) and build.started >= since:
            access.check(loaded.catalog)
            return loaded.catalog, loaded
        return catalog, None

    def forget(self, user: str) -> None:
        with self._lock:
            self._cache.forget(user)
            self._large.pop(user, None)
            self._newest.pop(user, None)

    def size(self) -> int:
        """Of all that are in memory, whether a cache or a stream holds them."""
        with self._lock:
            self._large.expire()
            return sum({id(loaded.memory): loaded.size for loaded in self._alive}.values())

    def _keep(self, user: str, loaded: LoadedUser) -> LoadedUser:
        self._newest[user] = loaded
        self._alive.add(loaded)
        if 2 * loaded.size > self._room:
            self._cache.forget(user)
            self._large[user] = loaded
        else:
            self._large.pop(user, None)
            self._cache.put(user, loaded, loaded.size)
        return loaded

    def _build(self, user: str, build: _Build) -> LoadedUser | None:
        """None if the user has changed in a way that calls for another build."""

        def go_on() -> None:
            if time.monotonic() - build.wanted > ABANDONED_SECONDS:
                raise Stale
            if self._features.stop_by:
                raise Unavailable("stopping", "This replica is stopping. Try again.")

        loaded = None
        try:
            catalog, old = self._catalogs.get(user), self._newest.get(user, self.blank)
            items = list(catalog.taught())
            learnt = {item.revision: old.learnt[item.revision] for item in items if item.revision in old.learnt}
            learnt |= self._features.load(user, [item for item in items if item.revision not in learnt], go_on)
            objects = {kept.id: learnt[kept.revision].features for kept in catalog.objects.values()}
            given = [Correction(one.object_id, learnt[one.revision].features) for one in catalog.corrections.values()]
            usable = [one for one in given if one.features]
            memory = self._recognizer.scheduler.memories.submit(self._recognizer.remember, objects, usable).result()
            loaded = LoadedUser(catalog, learnt, memory)
        except Stale:
            pass
        finally:
            with self._lock:
                del self._builds[user]
                if loaded:
                    self._keep(user, loaded)
        return loaded


def _teaches_the_same(loaded: LoadedUser, catalog: Catalog) -> bool:
    """As after a new name or token."""
    return loaded.catalog.life == catalog.life and loaded.learnt.keys() == {item.revision for item in catalog.taught()}

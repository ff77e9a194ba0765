"""A user as the recogniser needs them, kept up to date by reading only what has changed."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from model.example import Correction, Learnt
from model.recognizer import Memory, Recognizer
from service.library.access import Access
from service.library.cache import UserCache
from service.library.catalog import Catalog
from service.library.catalogs import NOBODY, Catalogs, Stale, attempts
from service.library.features import Features
from service.settings import MB
from service.threads import KeyedLocks


@dataclass(frozen=True)
class Mind:
    catalog: Catalog
    learnt: Mapping[str, Learnt]
    """By revision."""
    memory: Memory

    @property
    def size(self) -> int:
        records = sum(len(item.examples) + 1 for item in self.catalog.taught()) + len(self.catalog.tokens) + 1
        return self.memory.nbytes + sum(len(learnt.features) for learnt in self.learnt.values()) + 2000 * records


class Minds:
    def __init__(self, catalogs: Catalogs, features: Features, recognizer: Recognizer) -> None:
        self._catalogs = catalogs
        self._features = features
        self._recognizer = recognizer
        # Each call at a time costs a compiled copy of the adapter, and request threads are many.
        self._pool = ThreadPoolExecutor(2, "remember")
        self._blank = Mind(NOBODY, {}, recognizer.remember({}))
        self._building = KeyedLocks()
        self.cache: UserCache[Mind] = UserCache(catalogs.settings.cache_mb * MB * 7 // 8)

    def get(self, access: Access, known: Mind | None = None) -> Mind:
        """As the store has them now. A stream passes the one it holds, which the cache may have let go."""
        catalog = self._catalogs.open(access, known.catalog if known else None)
        if mind := self._ready(access.user, catalog, known):
            return mind
        with self._building(access.user):
            for _ in attempts():
                catalog = self._catalogs.open(access)
                if mind := self._ready(access.user, catalog, known):
                    return mind
                with suppress(Stale):
                    mind = self._build(access.user, catalog, self.cache.get(access.user) or known or self._blank)
                    self.cache.put(access.user, mind, mind.size)
                    return mind
        raise AssertionError

    def _ready(self, user: str, catalog: Catalog, known: Mind | None) -> Mind | None:
        if not catalog.version:
            self.cache.forget(user)
        minds = (known, self.cache.get(user), self._blank)
        return next((mind for mind in minds if mind and mind.catalog.version == catalog.version), None)

    def _build(self, user: str, catalog: Catalog, old: Mind) -> Mind:
        items = list(catalog.taught())
        learnt = {item.revision: old.learnt[item.revision] for item in items if item.revision in old.learnt}
        if len(learnt) == len(items) == len(old.learnt):
            return Mind(catalog, learnt, old.memory)
        learnt |= self._features.load(user, [item for item in items if item.revision not in learnt])
        memory = self._pool.submit(
            self._recognizer.remember,
            {kept.id: learnt[kept.revision].features for kept in catalog.objects.values()},
            [Correction(kept.object_id, learnt[kept.revision].features) for kept in catalog.corrections.values()],
        ).result()
        return Mind(catalog, learnt, memory)

"""Features are a cache of the kept frames, with one entry for each checkpoint. This module fills and reads it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from pydantic import TypeAdapter

from model.box import Box
from model.cores import background_pool, cores
from model.example import Example, KnownExample, Learnt
from model.media import jpeg
from model.media.recording import Recording
from model.recognizer import Memory, Recognizer
from service import metrics
from service.errors import Full
from service.library.catalog import Catalog, KeptExample, KeptObject, Taught, features_field, frames_field
from service.library.catalogs import Catalogs, Change, Stale, attempts, read_field

LEARNT = TypeAdapter(Learnt)
BATCH = 32


class Features:
    def __init__(self, catalogs: Catalogs, recognizer: Recognizer) -> None:
        self._catalogs = catalogs
        self._store = catalogs.store
        self._recognizer = recognizer
        self.fingerprint = recognizer.fingerprint
        self._threads = max(2, cores() // 2)
        self._pool = background_pool("teach", self._threads)

    def field(self, item: Taught) -> str:
        return features_field(self.fingerprint, item.revision)

    def encode(
        self, item: Taught, recording: Callable[[str], Recording], notes: Mapping[str, bytes] | None = None
    ) -> bytes:
        """Learn from the frames that `recording` gives for each example's id, and return the cache's entry."""
        known = notes or {}

        def read(kept: KeptExample) -> Example:
            return Example(recording(kept.id), kept.box, kept.used)

        def learn() -> Learnt:
            if isinstance(item, KeptObject):
                return self._recognizer.learn(
                    [
                        KnownExample(known[e.id], partial(read, e), e.used) if e.id in known else read(e)
                        for e in item.examples
                    ]
                )
            features = self._recognizer.learn_correction(read(item.example), names_object=item.object_id is not None)
            return Learnt(features, (), True, ())

        return _pack(self._pool.submit(learn).result())

    def notes(self, user: str, kept: KeptObject) -> dict[str, bytes]:
        """By example: what is cached of each, so that a change of one example doesn't cost as much as all of them."""
        (entry,) = self._store.read(user, [self.field(kept)])
        return dict(zip((example.id for example in kept.examples), _parts(entry)[2:], strict=False)) if entry else {}

    def place(self, memory: Memory, recording: Recording, object_id: str | None, wrong: str | None) -> Box | None:
        """The box for a correction that has none."""
        picture = jpeg.decode(recording.views[0], self._recognizer.photo_side)
        return self._pool.submit(self._recognizer.place_correction, memory, picture, object_id, wrong).result()

    def encode_each(
        self, items: Sequence[Taught], recording: Callable[[str], Recording]
    ) -> Iterator[tuple[Taught, bytes]]:
        """No more at a time than there are threads, so that other users' teaching doesn't queue behind them all."""
        with ThreadPoolExecutor(self._threads) as feeders:
            yield from feeders.map(lambda item: (item, self.encode(item, recording)), items)

    def kept_frames(self, user: str, new: Mapping[str, Recording] | None = None) -> Callable[[str], Recording]:
        return lambda id_: (
            (new or {}).get(id_) or Recording.from_bytes(read_field(self._store, user, frames_field(id_)))
        )

    def load(self, user: str, items: Sequence[Taught]) -> dict[str, Learnt]:
        """By revision. What is not cached for this checkpoint is learnt now, and kept if there is room."""
        loaded = {item.revision: _unpack(entry) for item, entry in self._entries(user, items) if entry}
        missing = [item for item in items if item.revision not in loaded]
        for item, entry in self.encode_each(missing, self.kept_frames(user)):
            with suppress(Full):
                self._keep(user, item, entry)
            loaded[item.revision] = _unpack(entry)
        return loaded

    def complete(self, user: str) -> int:
        """Cache all that is missing of a user's, and return how many that were."""
        count = 0
        for _ in attempts():
            items = list(self._catalogs.get(user).taught())
            missing = [item for item, entry in self._entries(user, items) if not entry]
            with suppress(Stale):
                for item, entry in self.encode_each(missing, self.kept_frames(user)):
                    self._keep(user, item, entry)
                    count += 1
                break
        return count

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _entries(self, user: str, items: Sequence[Taught]) -> Iterator[tuple[Taught, bytes | None]]:
        for start in range(0, len(items), BATCH):
            batch = items[start : start + BATCH]
            yield from zip(batch, self._store.read(user, [self.field(item) for item in batch]), strict=True)

    def _keep(self, user: str, item: Taught, entry: bytes) -> None:
        metrics.ENCODED.inc()
        for _ in attempts():
            catalog = self._catalogs.get(user)
            if not any(item.revision == other.revision for other in catalog.taught()):
                return
            if self._put(user, catalog, [(self.field(item), entry)]):
                return

    def _put(self, user: str, catalog: Catalog, put: list[tuple[str, bytes]]) -> bool:
        if catalog.version and self.fingerprint in catalog.fingerprints:
            return self._store.commit(user, catalog.version.encode(), put, frees=False)
        return self._catalogs.write(user, catalog, Change(catalog.with_fingerprint(self.fingerprint), put))


def _pack(learnt: Learnt) -> bytes:
    """One line of lengths, then a JSON description, the features and the notes as they are."""
    head = LEARNT.dump_json(replace(learnt, features=b"", notes=()), fallback=lambda number: number.item())
    parts = [head, learnt.features, *learnt.notes]
    return b"".join([b" ".join(b"%d" % len(part) for part in parts), b"\n", *parts])


def _parts(entry: bytes) -> list[bytes]:
    start = entry.index(b"\n")
    ends = accumulate(map(int, entry[:start].split()), initial=start + 1)
    return [entry[first:last] for first, last in pairwise(ends)]


def _unpack(entry: bytes) -> Learnt:
    """Without the notes, which recognising doesn't need."""
    head, features, *_ = _parts(entry)
    return replace(LEARNT.validate_json(head), features=features)

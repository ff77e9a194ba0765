"""Features are a cache of the kept frames, with one entry for each checkpoint. This module fills and reads it."""

import logging
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from pydantic import TypeAdapter

from whatsit.model import advice
from whatsit.model.box import Box
from whatsit.model.errors import MediaError
from whatsit.model.example import Example, KnownExample, Learnt, Lesson
from whatsit.model.media import jpeg
from whatsit.model.media.recording import Recording
from whatsit.model.process.prefetch import prefetch
from whatsit.model.recognizer import Memory, Recognizer
from whatsit.service import metrics
from whatsit.service.errors import FramesMissing, Full, Unavailable
from whatsit.service.library.catalog import Catalog, KeptExample, KeptItem, KeptObject, features_field
from whatsit.service.library.catalog_store import CatalogStore, Change, Stale, attempts, read_frames

log = logging.getLogger(__name__)

LEARNT = TypeAdapter(Learnt)
BATCH = 8
LOST = Lesson(None, (advice.FRAMES_LOST,), used=False)

Read = Callable[[str], Recording]
"""From an example's id."""


class Features:
    def __init__(self, catalogs: CatalogStore, recognizer: Recognizer) -> None:
        self._catalogs = catalogs
        self._storage = catalogs.storage
        self._recognizer = recognizer
        self.lane = recognizer.scheduler.lessons
        self.fingerprint = recognizer.fingerprint
        self.stop_by: float | None = None
        """Once the service is stopping: the `time.monotonic` after which nothing more is begun."""

    def field(self, item: KeptItem) -> str:
        return features_field(self.fingerprint, item.revision)

    def encode(self, item: KeptItem, read: Read) -> bytes:
        """Learn from new frames, and return the cache's entry."""
        return self.lane.submit(lambda: _pack(self._learn(item, read, {}))).result()

    def encode_each(self, items: Sequence[KeptItem], read: Read) -> Iterator[tuple[KeptItem, bytes]]:
        return prefetch(lambda item: (item, _pack(self._learn(item, read, {}))), items, self.lane.size, self.lane)

    def encode_again(self, user: str, before: KeptObject, after: KeptObject, new: Mapping[str, Recording]) -> bytes:
        """With what is cached of each example, so that a change of one doesn't cost as much as all of them."""
        (entry,) = self._storage.read(user, [self.field(before)])
        notes = dict(zip((example.id for example in before.examples), _parts(entry)[2:], strict=False)) if entry else {}
        return _pack(self.lane.submit(self._learn_what_can_be, user, after, new, notes).result())

    def place(self, memory: Memory, recording: Recording, object_id: str | None, wrong: str | None) -> Box | None:
        """The box for a correction that has none."""
        picture = jpeg.decode(recording.views[0], self._recognizer.photo_side)
        return self.lane.submit(self._recognizer.place_correction, memory, picture, object_id, wrong).result()

    def load(self, user: str, items: Sequence[KeptItem], go_on: Callable[[], None]) -> dict[str, Learnt]:
        """By revision. What is not cached is learnt now, and kept if there is room, until `go_on` raises."""
        loaded = {item.revision: _unpack(entry) for item, entry in self._entries(user, items) if entry}
        for item, learnt in self._learn_again(user, [item for item in items if item.revision not in loaded], go_on):
            with suppress(Full):
                self._keep(user, item, learnt)
            loaded[item.revision] = replace(learnt, notes=())
        return loaded

    def complete(self, user: str) -> int:
        """Cache all that is missing of a user's, and return how many that were."""
        count = 0
        for _ in attempts():
            items = list(self._catalogs.get(user).taught())
            missing = [item for item, entry in self._entries(user, items) if not entry]
            with suppress(Stale):
                for item, learnt in self._learn_again(user, missing, lambda: None):
                    self._keep(user, item, learnt)
                    count += 1
                break
        return count

    def _learn(self, item: KeptItem, read: Read, notes: Mapping[str, bytes]) -> Learnt:
        def example(kept: KeptExample) -> Example:
            return Example(read(kept.id), kept.box, kept.used)

        if self.stop_by and time.monotonic() > self.stop_by:
            raise Unavailable("stopping", "This replica is stopping, so nothing was changed. Try again.")
        if isinstance(item, KeptObject):
            return self._recognizer.learn(
                [
                    KnownExample(notes[e.id], partial(example, e), e.used) if e.id in notes else example(e)
                    for e in item.examples
                ]
            )
        features = self._recognizer.learn_correction(example(item.example), names_object=item.object_id is not None)
        return Learnt(features, (), True, ())

    def _learn_again(
        self, user: str, items: Sequence[KeptItem], go_on: Callable[[], None]
    ) -> Iterator[tuple[KeptItem, Learnt]]:
        def learn(item: KeptItem) -> tuple[KeptItem, Learnt]:
            go_on()
            return item, self._learn_what_can_be(user, item, {}, {})

        return prefetch(learn, items, self.lane.size, self.lane)

    def _learn_what_can_be(
        self, user: str, item: KeptItem, new: Mapping[str, Recording], notes: Mapping[str, bytes]
    ) -> Learnt:
        """A kept example that is missing, or that can't be learnt from, costs only itself."""

        def read(id_: str) -> Recording:
            return new.get(id_) or Recording.from_bytes(read_frames(self._storage, user, id_))

        def attempt(examples: Sequence[KeptExample]) -> Learnt | None:
            try:
                some = item.but(examples=examples) if isinstance(item, KeptObject) else item
                return self._learn(some, read, notes) if examples else None
            except Stale, Unavailable, MemoryError, OSError:
                raise
            except Exception as error:
                if all(example.id in new for example in examples):
                    raise
                expected = isinstance(error, FramesMissing | MediaError)
                log.error("an example can't be learnt from", extra={"cause": repr(error)}, exc_info=not expected)
                return None

        if learnt := attempt(item.examples):
            return learnt
        good = [one for one in item.examples if len(item.examples) > 1 and attempt([one])]
        if not (learnt := attempt(good)):
            return Learnt(b"", (LOST,) * len(item.examples), False, (advice.NO_EXAMPLE,))
        lessons = dict(zip(good, learnt.examples, strict=True))
        return replace(learnt, examples=tuple(lessons.get(one, LOST) for one in item.examples), notes=())

    def _entries(self, user: str, items: Sequence[KeptItem]) -> Iterator[tuple[KeptItem, bytes | None]]:
        for start in range(0, len(items), BATCH):
            batch = items[start : start + BATCH]
            yield from zip(batch, self._storage.read(user, [self.field(item) for item in batch]), strict=True)

    def _keep(self, user: str, item: KeptItem, learnt: Learnt) -> None:
        """What lacks an example is not kept, since a volume that was away may come back."""
        metrics.ENCODED.inc()
        if LOST in learnt.examples:
            return
        for _ in attempts():
            catalog = self._catalogs.get(user)
            if not any(item.revision == other.revision for other in catalog.taught()):
                return
            if self._put(user, catalog, [(self.field(item), _pack(learnt))]):
                return

    def _put(self, user: str, catalog: Catalog, put: list[tuple[str, bytes]]) -> bool:
        if catalog.version and self.fingerprint in catalog.fingerprints:
            return self._storage.commit(user, catalog.version.encode(), put, frees=False)
        return self._catalogs.write(user, catalog, Change(catalog.with_fingerprint(self.fingerprint), put))


def _pack(learnt: Learnt) -> bytes:
    """One line of lengths, then a JSON description, the compressed features, and the notes."""
    head = LEARNT.dump_json(replace(learnt, features=b"", notes=()), fallback=lambda number: number.item())
    squeezer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # Features have few repeats to search for.
    parts = [head, squeezer.compress(learnt.features) + squeezer.flush(), *learnt.notes]
    return b"".join([b" ".join(b"%d" % len(part) for part in parts), b"\n", *parts])


def _parts(entry: bytes) -> list[bytes]:
    start = entry.index(b"\n")
    ends = accumulate(map(int, entry[:start].split()), initial=start + 1)
    return [entry[first:last] for first, last in pairwise(ends)]


def _unpack(entry: bytes) -> Learnt:
    """Without the notes, which recognising doesn't need."""
    head, features, *_ = _parts(entry)
    return replace(LEARNT.validate_json(head), features=zlib.decompress(features))

"""Changing what a user has taught. Learning comes first and one commit after, so a failure leaves nothing."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from model.box import Box
from model.media.recording import Recording
from model.media.workers import Decoders
from service.errors import Conflict, Invalid, blamed
from service.library.access import Access
from service.library.catalog import Catalog, KeptCorrection, KeptExample, KeptObject, Taught, frames_field
from service.library.catalogs import Catalogs, Change, Once, Stale, attempts
from service.library.features import Features
from service.library.names import clean_name
from service.library.quotas import check_quotas
from service.threads import KeyedLocks

FILES_AT_ONCE = 2
"""Of one user, over all their uploads, so that others never queue for a decoder behind more than this."""


@dataclass(frozen=True)
class Upload:
    name: str
    path: Path
    box: Box | None = None


class Teaching:
    def __init__(self, catalogs: Catalogs, features: Features, decoders: Decoders) -> None:
        self._catalogs = catalogs
        self._features = features
        self._decoders = decoders
        self._relearning = KeyedLocks()
        self._decoding = KeyedLocks(FILES_AT_ONCE)

    def teach(self, access: Access, name: str, uploads: Sequence[Upload], once: Once | None) -> str:
        name = clean_name(name)
        before = self._catalogs.open(access)
        if once and (made := once.applied(before)):
            return made[0]
        self._foresee(before, before.with_objects(KeptObject(name=name, examples=_placeholders(uploads))))
        examples, frames = self._decode(access, uploads)
        kept = KeptObject(name=name, examples=examples)
        entry = self._features.encode(kept, frames.__getitem__)
        return self._catalogs.change(access, lambda c: self._adding(c.with_objects(kept), kept, entry, frames), once)[0]

    def add_examples(self, access: Access, object_id: str, uploads: Sequence[Upload], once: Once | None) -> None:
        before = self._catalogs.open(access)
        if once and once.applied(before):
            return
        kept = before.object(object_id)
        self._foresee(before, before.with_objects(kept.but(examples=kept.examples + _placeholders(uploads))))
        examples, frames = self._decode(access, uploads)

        @cache
        def learn(all_examples: tuple[KeptExample, ...]) -> bytes:
            """Not again when the commit lost only to a change of something else."""
            return self._features.encode(
                kept.but(examples=all_examples), self._features.kept_frames(access.user, frames)
            )

        def edit(catalog: Catalog) -> Change:
            grown = catalog.object(object_id).but(examples=catalog.object(object_id).examples + examples)
            return self._adding(catalog.with_objects(grown), grown, learn(grown.examples), frames)

        with self._relearning((access.user, object_id)):
            self._catalogs.change(access, edit, once)

    def remove_example(self, access: Access, object_id: str, example_id: str) -> None:
        """The object is learnt again from the rest when it is next used."""

        def edit(catalog: Catalog) -> Change:
            kept = catalog.object(object_id)
            gone = kept.example(example_id)
            if len(kept.examples) == 1:
                raise Conflict("last_example", "This is the object's only example. Add another, or delete the object.")
            rest = tuple(example for example in kept.examples if example is not gone)
            return Change(catalog.with_objects(kept.but(examples=rest)), frees=True)

        self._catalogs.change(access, edit)

    def rename(self, access: Access, object_id: str, name: str) -> None:
        name = clean_name(name)
        self._catalogs.change(access, lambda c: Change(c.with_objects(c.object(object_id).but(name=name))))

    def forget(self, access: Access, object_id: str) -> None:
        def edit(catalog: Catalog) -> Change:
            catalog.object(object_id)
            objects = {id_: kept for id_, kept in catalog.objects.items() if id_ != object_id}
            corrections = {id_: kept for id_, kept in catalog.corrections.items() if kept.object_id != object_id}
            return Change(catalog.but(objects=objects, corrections=corrections), frees=True)

        self._catalogs.change(access, edit)

    def correct(self, access: Access, object_id: str | None, upload: Upload, once: Once | None) -> KeptCorrection:
        before = self._catalogs.open(access)
        if not (once and (made := once.applied(before))):
            foreseen = KeptCorrection(example=_placeholders([upload])[0], object_id=object_id)
            self._foresee(before, before.with_corrections(foreseen))
            (example,), frames = self._decode(access, [upload])
            kept = foreseen.but(example=example)
            entry = self._features.encode(kept, frames.__getitem__)
            made = self._catalogs.change(
                access, lambda c: self._adding(c.with_corrections(kept), kept, entry, frames), once
            )
        return self._catalogs.open(access).correction(made[0])

    def remove_correction(self, access: Access, correction_id: str) -> None:
        def edit(catalog: Catalog) -> Change:
            catalog.correction(correction_id)
            rest = {id_: kept for id_, kept in catalog.corrections.items() if id_ != correction_id}
            return Change(catalog.but(corrections=rest), frees=True)

        self._catalogs.change(access, edit)

    def thumbnail(self, access: Access, object_id: str | None, id_: str) -> bytes:
        """Of an object's example or, with no object, of a correction."""
        for _ in attempts():
            catalog = self._catalogs.open(access)
            example = catalog.object(object_id).example(id_) if object_id else catalog.correction(id_).example
            with suppress(Stale):
                return self._features.kept_frames(access.user)(example.id).views[0]
        raise AssertionError

    def _foresee(self, before: Catalog, after: Catalog) -> None:
        """Refuse now what the commit would refuse after the work."""
        check_quotas(before, after, self._catalogs.settings)

    def _decode(
        self, access: Access, uploads: Sequence[Upload]
    ) -> tuple[tuple[KeptExample, ...], dict[str, Recording]]:
        with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
            recordings = list(pool.map(partial(self._read, access.user), uploads))
        examples = tuple(
            KeptExample(width=recording.width, height=recording.height, size=len(recording.to_bytes()), box=upload.box)
            for upload, recording in zip(uploads, recordings, strict=True)
        )
        return examples, {example.id: recording for example, recording in zip(examples, recordings, strict=True)}

    def _read(self, user: str, upload: Upload) -> Recording:
        with self._decoding(user), blamed(upload.name):
            recording = self._decoders.read_recording(upload.path)
        if upload.box and len(recording.clips[0]) > 1:
            raise Invalid("box_needs_photo", f"{upload.name}: a box can only go with a photo, and this is a video.")
        return recording

    def _adding(self, catalog: Catalog, item: Taught, entry: bytes, frames: dict[str, Recording]) -> Change:
        put = [(frames_field(id_), recording.to_bytes()) for id_, recording in frames.items()]
        put.append((self._features.field(item), entry))
        return Change(catalog.with_fingerprint(self._features.fingerprint), put, (item.id,))


def _placeholders(uploads: Sequence[Upload]) -> tuple[KeptExample, ...]:
    return tuple(KeptExample(width=0, height=0, size=0, box=None) for _ in uploads)

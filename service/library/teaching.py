"""Changing what a user has taught. Learning comes first and one commit after, so a failure leaves nothing."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from whatsit.model.box import Box
from whatsit.model.media import jpeg
from whatsit.model.media.recording import Recording
from whatsit.model.media.workers import Decoders
from whatsit.model.process.prefetch import prefetch
from whatsit.service.errors import Conflict, Full, Invalid, blamed
from whatsit.service.library.access import Access
from whatsit.service.library.catalog import (
    Catalog,
    KeptCorrection,
    KeptExample,
    KeptItem,
    KeptObject,
    frames_field,
    now,
)
from whatsit.service.library.catalog_store import CatalogStore, Change, Once, Stale, attempts, read_frames
from whatsit.service.library.features import Features
from whatsit.service.library.names import clean_name
from whatsit.service.library.quotas import check_quotas
from whatsit.service.library.user_loader import UserLoader
from whatsit.service.threads import KeyedLocks

FILES_AT_ONCE = 2
THUMBNAIL_SIDE = 960

Examples = tuple[KeptExample, ...]


@dataclass(frozen=True)
class Upload:
    name: str
    path: Path
    box: Box | None = None


class Teaching:
    def __init__(
        self, catalogs: CatalogStore, features: Features, loader: UserLoader, decoders: Decoders, decoding: Executor
    ) -> None:
        self._catalogs = catalogs
        self._features = features
        self._loader = loader
        self._decoders = decoders
        self._relearning = KeyedLocks()
        self._decoding = decoding

    def teach(self, access: Access, name: str, uploads: Sequence[Upload], once: Once | None) -> str:
        name = clean_name(name)
        before = self._catalogs.open(access)
        if once and (made := once.applied(before)):
            return made[0]
        self._foresee(before, before.with_objects(KeptObject(name=name, examples=_placeholders(uploads))))
        examples, frames = self._decode(uploads)
        kept = KeptObject(name=name, examples=examples)
        entry = self._features.encode(kept, frames.__getitem__)
        return self._catalogs.change(access, lambda c: self._adding(c.with_objects(kept), kept, entry, frames), once)[0]

    def add_examples(self, access: Access, object_id: str, uploads: Sequence[Upload], once: Once | None) -> None:
        before = self._catalogs.open(access)
        if once and once.applied(before):
            return
        kept = before.object(object_id)
        self._foresee(before, before.with_objects(kept.but(examples=kept.examples + _placeholders(uploads))))
        examples, frames = self._decode(uploads)
        self._relearn(access, object_id, lambda kept: kept.examples + examples, frames, once)

    def use_example(self, access: Access, object_id: str, example_id: str, used: bool) -> None:
        def overruled(kept: KeptObject) -> Examples:
            meant = kept.example(example_id)
            return tuple(one.but(used=used) if one is meant else one for one in kept.examples)

        self._relearn(access, object_id, overruled, {}, None)

    def remove_example(self, access: Access, object_id: str, example_id: str) -> None:
        def rest(kept: KeptObject) -> Examples:
            gone = kept.example(example_id)
            if len(kept.examples) == 1:
                raise Conflict("last_example", "This is the object's only example. Add another, or delete the object.")
            return tuple(example for example in kept.examples if example is not gone)

        def edit(catalog: Catalog) -> Change:
            kept = catalog.object(object_id)
            return Change(catalog.with_objects(kept.but(examples=rest(kept))), frees=True)

        try:
            self._relearn(access, object_id, rest, {}, None)
        except Full:  # Deleting must work then too. The object is learnt again when it is next used.
            self._catalogs.change(access, edit)

    def _relearn(
        self,
        access: Access,
        object_id: str,
        examples: Callable[[KeptObject], Examples],
        frames: dict[str, Recording],
        once: Once | None,
    ) -> None:
        """Give an object other examples. `frames` are those of the new ones."""
        entries: dict[str, bytes] = {}  # Not again when the commit lost only to a change of something else.

        def edit(catalog: Catalog) -> Change:
            before = catalog.object(object_id)
            after = before.but(examples=examples(before))
            if after.revision not in entries:
                entries[after.revision] = self._features.encode_again(access.user, before, after, frames)
            change = self._adding(catalog.with_objects(after), after, entries[after.revision], frames)
            return replace(change, frees=len(after.examples) < len(before.examples))

        with self._relearning((access.user, object_id)):
            self._catalogs.change(access, edit, once)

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

    def correct(
        self, access: Access, object_id: str | None, upload: Upload, wrong: str | None, once: Once | None
    ) -> KeptCorrection:
        """`wrong` is the object that was wrongly named, if the user says."""
        before = self._catalogs.open(access)
        if not (once and (made := once.applied(before))):
            foreseen = KeptCorrection(example=_placeholders([upload])[0], object_id=object_id)
            self._foresee(before, before.with_corrections(foreseen))
            if wrong is not None:
                before.object(wrong)
            (example,), frames = self._decode([upload])
            box = upload.box or self._features.place(
                self._loader.get(access).memory, frames[example.id], object_id, wrong
            )
            kept = foreseen.but(example=example.but(box=box))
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
                kept = read_frames(self._catalogs.storage, access.user, example.id)
                return jpeg.within(Recording.from_bytes(kept, decode=False).views[0], THUMBNAIL_SIDE)
        raise AssertionError

    def _foresee(self, before: Catalog, after: Catalog) -> None:
        """Refuse now what the commit would refuse after the work."""
        check_quotas(before, after, self._catalogs.settings)

    def _decode(self, uploads: Sequence[Upload]) -> tuple[tuple[KeptExample, ...], dict[str, Recording]]:
        recordings = list(prefetch(self._read, uploads, FILES_AT_ONCE, self._decoding))
        examples = tuple(
            KeptExample(
                width=recording.width,
                height=recording.height,
                size=len(recording.to_bytes()),
                box=upload.box,
                created_at=now(),
            )
            for upload, recording in zip(uploads, recordings, strict=True)
        )
        return examples, {example.id: recording for example, recording in zip(examples, recordings, strict=True)}

    def _read(self, upload: Upload) -> Recording:
        with blamed(upload.name):
            recording = self._decoders.read_recording(upload.path)
        if upload.box and len(recording.clips[0]) > 1:
            message = f"{upload.name}: a box can only go with a photo, and this is a video."
            raise Invalid("box_needs_photo", message, file=upload.name)
        return recording

    def _adding(self, catalog: Catalog, item: KeptItem, entry: bytes, frames: dict[str, Recording]) -> Change:
        put = [(frames_field(id_), recording.to_bytes()) for id_, recording in frames.items()]
        put.append((self._features.field(item), entry))
        return Change(catalog.with_fingerprint(self._features.fingerprint), put, (item.id,))


def _placeholders(uploads: Sequence[Upload]) -> tuple[KeptExample, ...]:
    return tuple(KeptExample(width=0, height=0, size=0, box=None) for _ in uploads)

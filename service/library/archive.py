"""A user's export: a zip of `manifest.json` and `frames/<example>`. Features are rebuilt, so it holds none."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from itertools import count
from pathlib import Path
from typing import IO, Annotated, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import AwareDatetime, BaseModel, Field, StringConstraints, ValidationError

from whatsit.model.errors import MediaError
from whatsit.model.media.recording import Recording
from whatsit.service.errors import Conflict, FramesMissing, Invalid, NotFound, TooBig
from whatsit.service.library.access import Access
from whatsit.service.library.boxes import GivenBox
from whatsit.service.library.catalog import (
    Catalog,
    KeptCorrection,
    KeptExample,
    KeptItem,
    KeptObject,
    frames_field,
    new_id,
    now,
    seen_field,
)
from whatsit.service.library.catalog_store import CatalogStore, Change, Once, Stale, attempts, read_frames
from whatsit.service.library.features import Features
from whatsit.service.library.last_seen import LastSeen, Sighting
from whatsit.service.library.names import LONGEST_NAME, clean_name, name_key
from whatsit.service.library.quotas import check_quotas
from whatsit.service.settings import MB

MANIFEST = "manifest.json"
LARGEST_MANIFEST = 8 * MB
LARGEST_FRAMES = 2 * MB
LARGEST_DIRECTORY = 8 * MB

OnClash = Literal["refuse", "skip", "rename"]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{24}$")]


class ListedExample(BaseModel):
    id: Id
    box: GivenBox | None
    used: bool | None = None
    created_at: AwareDatetime | None = None


class ListedObject(BaseModel):
    id: Id
    name: str
    created_at: AwareDatetime
    examples: list[ListedExample] = Field(min_length=1, fail_fast=True)
    last_seen: Sighting | None = None


class ListedCorrection(BaseModel):
    example: ListedExample
    object_id: Id | None
    created_at: AwareDatetime


class Manifest(BaseModel):
    format: Literal["whatsit-export"]
    version: Literal[1]
    objects: list[ListedObject] = Field(fail_fast=True)
    corrections: list[ListedCorrection] = Field(fail_fast=True)


def export_user(
    catalogs: CatalogStore, last_seen: LastSeen, access: Access, file: IO[bytes], only: Collection[str] | None = None
) -> list[str]:
    """Returns the ids of the examples that were left out, because the server has lost their frames."""
    for _ in attempts():
        catalog = catalogs.open(access)
        if not catalog.version:
            raise NotFound("user_not_found", "There is no such user, so there is nothing to export.")
        if only:
            corrections = {id_: kept for id_, kept in catalog.corrections.items() if kept.object_id in only}
            catalog = catalog.but(objects={id_: catalog.object(id_) for id_ in only}, corrections=corrections)
        file.seek(0)
        file.truncate()
        with suppress(Stale), ZipFile(file, "w") as archive:
            lost = []
            for example in (example for item in catalog.taught() for example in item.examples):
                try:
                    archive.writestr(f"frames/{example.id}", read_frames(catalogs.storage, access.user, example.id))
                except FramesMissing:
                    lost.append(example.id)
            manifest, sightings = _manifest(catalog, lost), last_seen.read(access.user, catalog.objects)
            for listed in manifest.objects:
                listed.last_seen = sightings.get(listed.id)
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), ZIP_DEFLATED)
            return lost
    raise AssertionError


def _manifest(catalog: Catalog, lost: Collection[str]) -> Manifest:
    whole = (o.but(examples=tuple(e for e in o.examples if e.id not in lost)) for o in catalog.objects.values())
    objects = {kept.id: kept for kept in whole if kept.examples}
    corrections = [c for c in catalog.corrections.values() if c.id not in lost and c.object_id in {None, *objects}]
    listed = {"format": "whatsit-export", "version": 1, "objects": list(objects.values()), "corrections": corrections}
    return Manifest.model_validate(listed, from_attributes=True)


def import_user(
    catalogs: CatalogStore, features: Features, access: Access, path: Path, clash: OnClash, once: Once | None
) -> tuple[str, ...]:
    """Add all of an export or nothing, and return its objects' ids. Frames stay in the zip until they are needed."""
    before = catalogs.open(access)
    if once and (made := once.applied(before)) is not None:
        return made
    with _opened(path) as archive:
        with _explained():
            contents = _Contents(archive)
        contents.settle_names(before, clash)
        check_quotas(before, contents.added_to(before), catalogs.settings)
        features.lane.submit(contents.measure).result()
        entries = {
            features.field(item): entry for item, entry in features.encode_each(contents.items, contents.recording)
        }

        def fields(ids: Sequence[str]) -> Iterator[tuple[str, bytes]]:
            for id_, sighting in zip(ids, contents.sightings, strict=True):
                if sighting:
                    yield seen_field(id_), sighting.model_dump_json().encode()
            yield from ((frames_field(e.id), contents.frames(e.id)) for item in contents.items for e in item.examples)
            yield from entries.items()

        def edit(catalog: Catalog) -> Change:
            after = contents.added_to(catalog).with_fingerprint(features.fingerprint)
            ids = tuple(id_ for id_ in after.objects if id_ not in catalog.objects)
            return Change(after, fields(ids), ids)

        return catalogs.change(access, edit, once)


class _Contents:
    """An export under new ids for its examples, so that nothing cached can be taken for them."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        # An export that was unzipped and zipped again lies in a folder.
        manifests = (name for name in archive.namelist() if name.rpartition("/")[2] == MANIFEST)
        self._top = min(manifests, key=len, default=MANIFEST).removesuffix(MANIFEST)
        manifest = Manifest.model_validate_json(self._read(self._member(MANIFEST, LARGEST_MANIFEST)))
        self.members: dict[str, ZipInfo] = {}
        self._objects = [
            KeptObject(
                id=o.id, name=clean_name(o.name), created_at=o.created_at, examples=tuple(map(self._kept, o.examples))
            )
            for o in manifest.objects
        ]
        self._corrections = [
            KeptCorrection(example=self._kept(c.example), object_id=c.object_id, created_at=c.created_at)
            for c in manifest.corrections
        ]
        self._sightings = {
            o.id: Sighting(place=clean_name(o.last_seen.place), at=min(o.last_seen.at, now()))
            for o in manifest.objects
            if o.last_seen
        }
        ids = {kept.id for kept in self._objects}
        if len(ids) < len(self._objects) or {kept.object_id for kept in self._corrections} - ids - {None}:
            raise _invalid("its objects and corrections don't match")

    @property
    def items(self) -> list[KeptItem]:
        return [*self._objects, *self._corrections]

    @property
    def sightings(self) -> list[Sighting | None]:
        """For each object."""
        return [self._sightings.get(kept.id) for kept in self._objects]

    def settle_names(self, catalog: Catalog, clash: OnClash) -> None:
        """A skipped object takes its corrections with it. A renamed one gets the first number that is free."""
        taken = {name_key(kept.name) for kept in catalog.objects.values()}
        clashing = {kept.id: kept.name for kept in self._objects if name_key(kept.name) in taken}
        if clashing and clash == "refuse":
            listed = ", ".join(f"“{name}”" for name in clashing.values())
            message = f"These names are taken: {listed}. Send `clash` as `skip` or `rename`."
            raise Conflict("name_taken", message, names=list(clashing.values()))
        if clash == "skip":
            self._objects = [kept for kept in self._objects if kept.id not in clashing]
            self._corrections = [kept for kept in self._corrections if kept.object_id not in clashing]
        taken |= {name_key(kept.name) for kept in self._objects}
        for place, kept in enumerate(self._objects):
            if kept.id in clashing:
                numbered = (f"{kept.name[: LONGEST_NAME - 8]} {number}" for number in count(2))
                self._objects[place] = kept.but(name=next(name for name in numbered if name_key(name) not in taken))
                taken.add(name_key(self._objects[place].name))

    def added_to(self, catalog: Catalog) -> Catalog:
        """Objects keep their ids, unless the user has those already."""
        ids: dict[str | None, str] = {o.id: new_id() if o.id in catalog.objects else o.id for o in self._objects}
        catalog = catalog.with_objects(*(kept.but(id=ids[kept.id]) for kept in self._objects))
        return catalog.with_corrections(*(kept.but(object_id=ids.get(kept.object_id)) for kept in self._corrections))

    def frames(self, example_id: str) -> bytes:
        return self._read(self.members[example_id])

    def recording(self, example_id: str) -> Recording:
        return Recording.from_bytes(self.frames(example_id), decode=False)

    def measure(self) -> None:
        """Check every example's frames, and take its size from them."""

        def measured(example: KeptExample) -> KeptExample:
            with _explained():
                recording = Recording.from_bytes(self.frames(example.id))
            return example.but(width=recording.width, height=recording.height)

        self._objects = [kept.but(examples=tuple(map(measured, kept.examples))) for kept in self._objects]
        self._corrections = [kept.but(example=measured(kept.example)) for kept in self._corrections]

    def _kept(self, listed: ListedExample) -> KeptExample:
        member = self._member(f"frames/{listed.id}", LARGEST_FRAMES)
        own = {"box": listed.box.box() if listed.box else None, "used": listed.used, "created_at": listed.created_at}
        example = KeptExample(width=0, height=0, size=member.file_size, box=None).but(**own)
        self.members[example.id] = member
        return example

    def _member(self, name: str, largest: int) -> ZipInfo:
        try:
            member = self._archive.getinfo(self._top + name)
        except KeyError:
            raise _invalid(f"it has no {name}") from None
        if member.file_size > largest:
            raise TooBig("archive_too_large", f"{name} unpacks to over {largest // MB} MB, which no export's does.")
        # zipfile bounds the output of deflate as it goes, but not that of the other methods.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            raise _invalid(f"{name} is encrypted or compressed in an unusual way")
        return member

    def _read(self, member: ZipInfo) -> bytes:
        with self._archive.open(member) as file:
            return file.read(member.file_size + 1)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    with ExitStack() as stack:
        with _explained():
            archive = stack.enter_context(ZipFile(stack.enter_context(_BoundedReads(path))))
        for name in archive.namelist():
            if name.startswith(("/", "\\")) or ".." in name.replace("\\", "/").split("/"):
                raise _invalid("it holds a path that leads out of it")
        yield archive


@contextmanager
def _explained() -> Iterator[None]:
    """Only around reading, so that a failure of learning or of the store is not blamed on the file."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise _invalid(
            f"{MANIFEST} is wrong at {'.'.join(map(str, first['loc'])) or 'its top'}: {first['msg']}"
        ) from None
    except MediaError as error:
        raise _invalid(f"some of its frames are damaged ({error.message})") from None
    except BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError:
        raise _invalid("it is not a whole zip file") from None


class _BoundedReads(FileIO):
    """zipfile reads the whole directory at once, and millions of empty entries would take gigabytes to hold."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > max(LARGEST_DIRECTORY, LARGEST_MANIFEST + 1):
            raise TooBig("archive_too_large", "This zip holds far more files than any export does.")
        return super().read(size)


def _invalid(reason: str) -> Invalid:
    return Invalid("invalid_archive", f"This is not an export that can be imported: {reason}. Export the user again.")

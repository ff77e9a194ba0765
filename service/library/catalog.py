"""A user's catalog: one small document that names all they have. Frames and features lie in fields beside it."""

import hashlib
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, Field

from whatsit.model.box import Box
from whatsit.service.errors import Conflict, NotFound
from whatsit.service.library.names import name_key
from whatsit.service.store.storage import FRAMES

CATALOG = "catalog"


def new_id() -> str:
    return secrets.token_hex(12)


def now() -> datetime:
    return datetime.now(UTC)


def frames_field(example_id: str) -> str:
    return FRAMES + example_id


def features_field(fingerprint: str, revision: str) -> str:
    return f"features:{fingerprint}:{revision}"


def seen_field(object_id: str) -> str:
    return f"seen:{object_id}"


class Record(BaseModel, frozen=True):
    def but(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)


class KeptExample(Record, frozen=True):
    id: str = Field(default_factory=new_id)
    width: int
    height: int
    size: int
    """Bytes of kept frames."""
    box: Box | None
    """The user's own or, for a correction, where it was placed."""
    used: bool | None = None
    """The user's own word on whether to learn from it."""
    created_at: datetime | None = None
    """Stores of format 1 don't say."""


class KeptObject(Record, frozen=True):
    id: str = Field(default_factory=new_id)
    name: str
    created_at: datetime = Field(default_factory=now)
    examples: tuple[KeptExample, ...]

    @cached_property
    def revision(self) -> str:
        """Names the features of these very examples. An example's id is never used for other frames."""
        names = (one.id if one.used is None else f"{one.id}={one.used}" for one in self.examples)
        return hashlib.sha256(" ".join(names).encode()).hexdigest()[:24]

    def example(self, example_id: str) -> KeptExample:
        if found := next((example for example in self.examples if example.id == example_id), None):
            return found
        raise NotFound("example_not_found", "This object has no such example. Get the object for its examples' ids.")


class KeptCorrection(Record, frozen=True):
    example: KeptExample
    object_id: str | None
    created_at: datetime = Field(default_factory=now)

    @property
    def id(self) -> str:
        return self.example.id

    @property
    def revision(self) -> str:
        return self.example.id

    @property
    def examples(self) -> tuple[KeptExample, ...]:
        return (self.example,)


KeptItem = KeptObject | KeptCorrection


class KeptToken(Record, frozen=True):
    id: str = Field(default_factory=new_id)
    label: str | None
    created_at: datetime = Field(default_factory=now)
    expires_at: datetime | None

    @property
    def live(self) -> bool:
        return self.expires_at is None or self.expires_at > now()


class Receipt(Record, frozen=True):
    """Shows that an upload with an Idempotency-Key was applied."""

    request: str
    """A digest of what was asked."""
    made: tuple[str, ...]


class Catalog(Record, frozen=True):
    version: str | None = None
    """Random, and new at each change. None for a user who doesn't exist."""
    life: str | None = None
    """Random, and new when a user comes into being: it tells them from an earlier user of the same id."""
    objects: dict[str, KeptObject] = {}
    corrections: dict[str, KeptCorrection] = {}
    tokens: dict[str, KeptToken] = {}
    """By a digest of the secret."""
    receipts: dict[str, Receipt] = {}
    """By a digest of the key, oldest first."""
    fingerprints: tuple[str, ...] = ()
    """The checkpoints that features may be kept for."""

    def taught(self) -> Iterator[KeptItem]:
        yield from self.objects.values()
        yield from self.corrections.values()

    def frames_fields(self) -> set[str]:
        return {frames_field(example.id) for item in self.taught() for example in item.examples}

    def features_fields(self) -> set[str]:
        return {features_field(name, item.revision) for item in self.taught() for name in self.fingerprints}

    def fields(self) -> set[str]:
        return self.frames_fields() | self.features_fields() | set(map(seen_field, self.objects))

    def object(self, object_id: str) -> KeptObject:
        if object_id not in self.objects:
            raise NotFound("object_not_found", "This user has no such object. List their objects for the ids.")
        return self.objects[object_id]

    def correction(self, correction_id: str) -> KeptCorrection:
        if correction_id not in self.corrections:
            raise NotFound("correction_not_found", "This user has no such correction. List them for the ids.")
        return self.corrections[correction_id]

    def with_objects(self, *objects: KeptObject) -> Catalog:
        """Add or replace objects, keeping names apart."""
        names = {name_key(kept.name): kept for kept in self.objects.values()}
        for kept in objects:
            if (other := names.setdefault(name_key(kept.name), kept)).id != kept.id:
                message = f"There is already an object named “{other.name}”. Add examples to it, or use another name."
                raise Conflict("name_taken", message, names=[other.name])
        return self.but(objects=self.objects | {kept.id: kept for kept in objects})

    def with_corrections(self, *corrections: KeptCorrection) -> Catalog:
        for correction in corrections:
            if correction.object_id is not None:
                self.object(correction.object_id)
        return self.but(corrections=self.corrections | {correction.id: correction for correction in corrections})

    def with_fingerprint(self, fingerprint: str) -> Catalog:
        return self if fingerprint in self.fingerprints else self.but(fingerprints=(*self.fingerprints, fingerprint))

"""Where and when each object was last seen. It lies beside the catalog, so a sighting rebuilds nothing."""

import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime

from pydantic import AwareDatetime

from whatsit.service.errors import Full
from whatsit.service.library.access import Access
from whatsit.service.library.catalog import Record, now, seen_field
from whatsit.service.library.catalog_store import CatalogStore, attempts

SOONEST_SECONDS, LATEST_SECONDS = 5, 60
"""Between a stream's writes: if a thing has newly come into view or left it, and if not."""


class Sighting(Record, frozen=True):
    place: str
    at: AwareDatetime


class Diary:
    """One stream's sightings that have yet to be written. Only the event loop changes it."""

    def __init__(self) -> None:
        self.unwritten: dict[str, Sighting] = {}
        self._in_view: tuple[str | None, frozenset[str]] = None, frozenset()
        self._changed = False
        self._written = -float(LATEST_SECONDS)

    def note(self, place: str | None, present: Collection[str]) -> None:
        in_view = place, frozenset(present)
        self._changed, self._in_view = self._changed or in_view != self._in_view, in_view
        if place and present:
            sighting = Sighting(place=place, at=now())
            self.unwritten = self.unwritten | dict.fromkeys(present, sighting)

    def take_turn(self) -> bool:
        """Whether it is time to write."""
        if not self.unwritten or time.monotonic() - self._written < (
            SOONEST_SECONDS if self._changed else LATEST_SECONDS
        ):
            return False
        self._changed, self._written = False, time.monotonic()
        return True

    def written(self, sightings: dict[str, Sighting]) -> None:
        self.unwritten = {id_: one for id_, one in self.unwritten.items() if one is not sightings.get(id_)}


class LastSeen:
    def __init__(self, catalogs: CatalogStore) -> None:
        self._catalogs = catalogs
        self._storage = catalogs.storage
        self._diaries: dict[Diary, str] = {}
        self._lock = threading.Lock()

    def open(self, user: str) -> Diary:
        with self._lock:
            self._diaries[diary := Diary()] = user
        return diary

    def close(self, diary: Diary) -> None:
        with self._lock:
            del self._diaries[diary]

    def read(self, user: str, ids: Iterable[str]) -> dict[str, Sighting]:
        """With what this replica's streams have yet to write."""
        with self._lock:
            unwritten = [diary.unwritten for diary, owner in self._diaries.items() if owner == user]
        found = {}
        for id_, kept in self._kept(user, list(ids)).items():
            newer = (one[id_] for one in unwritten if id_ in one and _is_newer(one[id_], kept))
            if isinstance(newest := max(newer, key=lambda one: one.at, default=kept), Sighting):
                found[id_] = newest
        return found

    def write(self, access: Access, sightings: dict[str, Sighting]) -> None:
        """Only over older ones. A full store loses them, and goes on recognising."""
        kept = self._kept(access.user, list(sightings))
        newer = {id_: one.model_dump_json() for id_, one in sightings.items() if _is_newer(one, kept[id_])}
        with suppress(Full):
            self._put(access, newer, frees=False)

    def clear(self, access: Access, object_id: str | None = None) -> None:
        """The time of clearing takes a sighting's place, so that no stream writes an earlier one afterwards."""
        catalog = self._catalogs.open(access)
        ids = [catalog.object(object_id).id] if object_id else catalog.objects
        self._put(access, dict.fromkeys(ids, now().isoformat()), frees=True)

    def _kept(self, user: str, ids: list[str]) -> dict[str, Sighting | datetime | None]:
        values = self._storage.read(user, [seen_field(id_) for id_ in ids])
        return {id_: _parsed(value) if value else None for id_, value in zip(ids, values, strict=True)}

    def _put(self, access: Access, values: dict[str, str], *, frees: bool) -> None:
        for _ in attempts():
            catalog = self._catalogs.open(access)
            put = [(seen_field(id_), value.encode()) for id_, value in values.items() if id_ in catalog.objects]
            if not put or self._storage.commit(access.user, (catalog.version or "").encode(), put, frees=frees):
                return


def _parsed(value: bytes) -> Sighting | datetime:
    return Sighting.model_validate_json(value) if value.startswith(b"{") else datetime.fromisoformat(value.decode())


def _is_newer(sighting: Sighting, kept: Sighting | datetime | None) -> bool:
    return kept is None or sighting.at >= (kept.at if isinstance(kept, Sighting) else kept)

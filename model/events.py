"""When a thing comes into a stream's view and when it leaves, steadily enough that no client need smooth answers."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

APPEARING, LEAVING = 2, 12
"""Frames running in which a thing must be present to have appeared, and not present to be gone."""


@dataclass(frozen=True)
class Event:
    type: Literal["appeared", "gone"]
    id: str
    name: str


class Events:
    """One stream's. It counts frames and not seconds, so the same frames give the same events."""

    def __init__(self) -> None:
        self._runs: dict[str, int] = {}
        self._in_view: dict[str, tuple[str, int]] = {}
        """Each thing's name, and the frames since it was last present."""

    def see(self, present: dict[str, str], existing: Collection[str]) -> list[Event]:
        """`present` maps ids to names. A thing that is no longer among `existing` is gone at once."""
        self._runs = {id_: self._runs.get(id_, 0) + 1 for id_ in present}
        events = []
        for id_, (name, missing) in list(self._in_view.items()):
            self._in_view[id_] = (present[id_], 0) if id_ in present else (name, missing + 1)
            if self._in_view[id_][1] >= LEAVING or id_ not in existing:
                del self._in_view[id_]
                events.append(Event("gone", id_, name))
        for id_, run in self._runs.items():
            if run >= APPEARING and id_ not in self._in_view:
                self._in_view[id_] = present[id_], 0
                events.append(Event("appeared", id_, present[id_]))
        return events

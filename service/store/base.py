"""The interface of a store: a map from field names to bytes for each user, and notes and chores beside them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

VERSION = "version"
"""The field that a commit is conditional on."""

FORMATS = (1, 2)

Fields = Iterable[tuple[str, bytes]]


class Store(Protocol):
    """Thread-safe and blocking. Any method may raise `Unavailable`, and one that writes may raise `Full`."""

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        """Each field's value, or None."""

    def commit(self, user: str, expected: bytes | None, put: Fields, drop: Sequence[str] = (), *, frees: bool) -> bool:
        """Drop and then put fields, durably and all at once, if `VERSION` is still `expected`. Say if it was.

        `frees` marks a deletion: a full store takes it, and SQLite leaves no trace of what went.
        """

    def put(self, user: str, fields: Fields) -> None:
        """Durably, whatever the version."""

    def drop(self, user: str, fields: Sequence[str]) -> None:
        """A deletion, whatever the version."""

    def fields(self, user: str) -> list[str]: ...

    def erase(self, user: str) -> None:
        """Remove a user. Fields with a colon in their name may be left to `drop`, if that keeps this quick."""

    def scrub(self) -> bool:
        """Remove what was deleted from the store's logs too. Say if that could be done just now."""

    def plan(self, chore: str, due: float) -> None:
        """Set when a chore falls due, in Unix time. A full store takes it."""

    def due(self, chore: str) -> float | None: ...

    def take(self, until: float) -> str | None:
        """A chore that is due, which then falls due again at `until`."""

    def finish(self, chore: str, due: float) -> None:
        """Remove a chore, unless it has been planned anew."""

    def raise_format(self) -> None:
        """Mark the store as one whose frames lie outside it, which releases that know only format 1 refuse."""

    def users(self) -> Iterator[str]:
        """Every user, once, in no order. One whose first commit is still to come may be among them."""

    def note(self, name: str) -> bytes | None:
        """A small value that belongs to no user."""

    def put_note(self, name: str, value: bytes, *, replace: bool, seconds: int | None = None) -> None: ...

    def check(self) -> None:
        """Raise unless the store answers, and takes writes."""

    def close(self) -> None: ...

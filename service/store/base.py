"""The interface of a store. A user is a map from field names to bytes, changed only as a whole."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

VERSION = "version"
"""The field that a commit is conditional on."""

Fields = Iterable[tuple[str, bytes]]


class Store(Protocol):
    """Thread-safe and blocking. Any method may raise `Unavailable`, and one that writes may raise `Full`."""

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        """Each field's value, or None."""

    def commit(self, user: str, expected: bytes | None, put: Fields, drop: Sequence[str] = (), *, frees: bool) -> bool:
        """Drop and then put fields, durably and all at once, if `VERSION` is still `expected`. Say if it was.

        `put` may be lazy and larger than memory. `frees` marks a deletion: a full Redis takes it, and SQLite leaves no
        trace of what went.
        """

    def erase(self, user: str) -> None:
        """Remove all of a user."""

    def users(self) -> Iterator[str]:
        """Every user, once, in no order."""

    def note(self, name: str) -> bytes | None:
        """A small value that belongs to no user."""

    def put_note(self, name: str, value: bytes, *, replace: bool, seconds: int | None = None) -> None: ...

    def check(self) -> None:
        """Raise unless the store answers."""

    def close(self) -> None: ...

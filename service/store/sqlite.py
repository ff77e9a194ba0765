"""The store in one SQLite file."""

import hashlib
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from model.errors import WhatsitError
from service.errors import Full, Unavailable
from service.store.base import VERSION, Fields

APPLICATION_ID = int.from_bytes(b"Whts")
FORMAT = 1
PAGE = 4096
SCHEMA = f"""
PRAGMA page_size = {PAGE};
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS fields (
    owner BLOB NOT NULL, field TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (owner, field)
);
CREATE INDEX IF NOT EXISTS owners ON fields (field) WHERE field = 'id';
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value BLOB NOT NULL, expires REAL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""

# secure_delete zeroes freed pages and cells, but not the old copy of a cell that rebalancing has moved. So nothing of
# a user's may lie in a cell: rows are keyed by a digest, and a page of zeros pushes each value onto overflow pages.
PADDING = bytes(PAGE)

NO_ROOM = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}


class SqliteStore:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        if not path.is_file():
            if not create:
                raise WhatsitError("no_store", f"There is no {path}. Check the path, --data-dir or --redis-url.")
            path.touch(mode=0o600)
        self._path = path
        self._idle: deque[sqlite3.Connection] = deque()
        self._writer = threading.Lock()
        with self._connection() as db:
            if create and not db.execute("SELECT 1 FROM sqlite_master").fetchall():
                db.executescript(SCHEMA)
            kind, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        if kind != APPLICATION_ID:
            raise WhatsitError("not_a_store", f"{path} is not a Whatsit store or backup.")
        if version != FORMAT:
            raise WhatsitError("store_version", f"{path} has format {version}, not {FORMAT}. Upgrade Whatsit.")
        if create:
            with self._connection() as db:
                db.execute("PRAGMA journal_mode = WAL").fetchall()  # So that a write never holds up a stream's read.

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        with self._connection() as db:
            return [_value(db, _owner(user), field) for field in fields]

    def commit(self, user: str, expected: bytes | None, put: Fields, drop: Sequence[str] = (), *, frees: bool) -> bool:
        owner = _owner(user)
        with self._transaction(scrub=frees) as db:
            if _value(db, owner, VERSION) != expected:
                return False
            db.executemany("DELETE FROM fields WHERE owner = ? AND field = ?", [(owner, field) for field in drop])
            for field, value in chain(put, [] if expected else [("id", user.encode())]):
                db.execute("INSERT OR REPLACE INTO fields VALUES (?, ?, ?)", (owner, field, PADDING + value))
        return True

    def erase(self, user: str) -> None:
        with self._transaction(scrub=True) as db:
            db.execute("DELETE FROM fields WHERE owner = ?", (_owner(user),))

    def users(self) -> Iterator[str]:
        query = f"SELECT rowid, substr(value, {PAGE + 1}) FROM fields WHERE field = 'id' AND rowid > ? ORDER BY rowid"
        last = 0
        while True:
            with self._connection() as db:
                rows = db.execute(query + " LIMIT 1000", (last,)).fetchall()
            if not rows:
                return
            last = rows[-1][0]
            yield from (user.decode() for _, user in rows)

    def note(self, name: str) -> bytes | None:
        with self._connection() as db:
            query = "SELECT value FROM notes WHERE name = ? AND (expires IS NULL OR expires > ?)"
            return next((value for (value,) in db.execute(query, (name, time.time())).fetchall()), None)

    def put_note(self, name: str, value: bytes, *, replace: bool, seconds: int | None = None) -> None:
        with self._transaction(scrub=False) as db:
            db.execute("DELETE FROM notes WHERE expires <= ?", (time.time(),))
            db.execute(
                f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO notes VALUES (?, ?, ?)",
                (name, value, seconds and time.time() + seconds),
            )

    def check(self) -> None:
        self.note("")

    def seal(self) -> None:
        """Leave one file that needs no log beside it, and so can be read where nothing can be written."""
        self.close()
        with self._connection() as db:
            db.execute("PRAGMA journal_mode = DELETE").fetchall()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, *, scrub: bool) -> Iterator[sqlite3.Connection]:
        with self._writer, self._connection() as db:
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db
            if scrub:
                _empty_log(db)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
                db.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
                    "PRAGMA cache_size = -256; PRAGMA journal_size_limit = 16000000;"
                )
            try:
                yield db
            finally:
                self._idle.append(db)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) in NO_ROOM:
                raise Full(
                    "store_full", "The store's disk is full, so nothing was changed. Free some space."
                ) from error
            raise Unavailable("store_unavailable", f"{self._path.name} can't be used: {error}.") from error


def _owner(user: str) -> bytes:
    return hashlib.sha256(user.encode()).digest()


def _value(db: sqlite3.Connection, owner: bytes, field: str) -> bytes | None:
    rows = db.execute("SELECT value FROM fields WHERE owner = ? AND field = ?", (owner, field)).fetchall()
    return rows[0][0][PAGE:] if rows else None


def _empty_log(db: sqlite3.Connection) -> None:
    """Deleted pages stay readable in the file and its log until the log is applied and cut.

    The change is committed by now, so a full disk must not fail it; the next deletion or shutdown applies the log.
    """
    with suppress(sqlite3.OperationalError):
        for _ in range(20):
            busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not busy:
                return
            time.sleep(0.1)  # Another process is applying it.

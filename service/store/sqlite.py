"""The store in one SQLite file."""

import hashlib
import json
import shutil
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from whatsit.model.errors import WhatsitError
from whatsit.service.errors import Full, Unavailable
from whatsit.service.store.base import FORMATS, VERSION, Fields

APPLICATION_ID = int.from_bytes(b"Whts")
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
PRAGMA user_version = {FORMATS[0]};
COMMIT;
"""

# secure_delete zeroes freed pages and cells, but not the old copy of a cell that rebalancing has moved. So nothing of
# a user's may lie in a cell: rows are keyed by a digest, and a page of zeros pushes each value onto overflow pages.
PADDING = bytes(PAGE)

CHORES = b"chores"
"""The owner of the rows that hold chores. A chore's name can hold a user's id, so it is padded like a field."""
RESERVE_BYTES = 12_000_000
"""Of a file that is given up when the disk is full, so that a deletion has room for its log."""
BUSY_MS, CHECKPOINT_MS = 30_000, 500
BLOCKED_SECONDS = 5
"""How long deletions go without emptying the log, once a reader has been in the way of that."""

NO_ROOM = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}


class SqliteStore:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        if not path.is_file():
            if not create:
                raise WhatsitError("no_store", f"There is no {path}. Check the path, --data-dir or --redis-url.")
            path.touch(mode=0o600)
        self._path = path
        self._reserve = path.with_suffix(".reserve") if create else None
        self._idle: deque[sqlite3.Connection] = deque()
        self._writer = threading.Lock()
        self._blocked_until = 0.0
        with self._connection() as db:
            if create and not db.execute("SELECT 1 FROM sqlite_master").fetchall():
                db.executescript(SCHEMA)
            kind, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        if kind != APPLICATION_ID:
            raise WhatsitError("not_a_store", f"{path} is not a Whatsit store or backup.")
        if version not in FORMATS:
            raise WhatsitError("store_version", f"{path} has format {version}. Upgrade Whatsit.")
        if create:
            with self._connection() as db:
                db.execute("PRAGMA journal_mode = WAL").fetchall()  # So that a write never holds up a stream's read.

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        with self._connection() as db:
            return [_value(db, _owner(user), field) for field in fields]

    def commit(self, user: str, expected: bytes | None, put: Fields, drop: Sequence[str] = (), *, frees: bool) -> bool:
        owner = _owner(user)
        with self._transaction(frees=frees, scrub=frees) as db:
            if _value(db, owner, VERSION) != expected:
                return False
            _drop(db, owner, drop)
            _put(db, owner, chain(put, [] if expected else [("id", user.encode())]))
        return True

    def put(self, user: str, fields: Fields) -> None:
        with self._transaction() as db:
            _put(db, _owner(user), fields)

    def drop(self, user: str, fields: Sequence[str]) -> None:
        with self._transaction(frees=True, scrub=True) as db:
            _drop(db, _owner(user), fields)

    def fields(self, user: str) -> list[str]:
        with self._connection() as db:
            return [name for (name,) in db.execute("SELECT field FROM fields WHERE owner = ?", (_owner(user),))]

    def erase(self, user: str) -> None:
        with self._transaction(frees=True, scrub=True) as db:
            db.execute("DELETE FROM fields WHERE owner = ? AND field NOT LIKE '%:%'", (_owner(user),))

    def scrub(self) -> bool:
        with self._writer, self._connection() as db:
            return _empty_log(db)

    def plan(self, chore: str, due: float) -> None:
        with self._transaction(frees=True) as db:
            _plan(db, chore, due)

    def due(self, chore: str) -> float | None:
        with self._connection() as db:
            return _due(db, chore)

    def take(self, until: float) -> str | None:
        with self._connection() as db:
            rows = db.execute(f"SELECT substr(value, {PAGE + 1}) FROM fields WHERE owner = ?", (CHORES,)).fetchall()
        due, chore = min((json.loads(value) for (value,) in rows), default=(until, ""))
        if due > time.time():
            return None
        with self._transaction(frees=True) as db:
            if _due(db, chore) != due:
                return None
            _plan(db, chore, until)
        return str(chore)

    def finish(self, chore: str, due: float) -> None:
        with self._transaction(frees=True, scrub=True) as db:
            if _due(db, chore) == due:
                _drop(db, CHORES, [_owner(chore).hex()])

    def raise_format(self) -> None:
        with self._transaction() as db:
            db.execute(f"PRAGMA user_version = {FORMATS[-1]}")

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
        with self._transaction() as db:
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
        if self._reserve:
            self._reserve.unlink(missing_ok=True)

    @contextmanager
    def _transaction(self, *, frees: bool = False, scrub: bool = False) -> Iterator[sqlite3.Connection]:
        with self._writer, self._connection() as db:
            self._make_room(frees)
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db
            if scrub and time.monotonic() > self._blocked_until and not _empty_log(db):
                self._blocked_until = time.monotonic() + BLOCKED_SECONDS

    def _make_room(self, frees: bool) -> None:
        if not self._reserve or (not frees and self._reserve.exists()):
            return
        free = shutil.disk_usage(self._path.parent).free
        if frees and free < RESERVE_BYTES:
            self._reserve.unlink(missing_ok=True)
        elif not frees and free < 2 * RESERVE_BYTES:
            raise _full()
        elif not frees:
            self._reserve.write_bytes(bytes(RESERVE_BYTES))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = sqlite3.connect(self._path, timeout=BUSY_MS / 1000, isolation_level=None, check_same_thread=False)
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
                raise _full() from error
            raise Unavailable("store_unavailable", f"{self._path.name} can't be used: {error}.") from error


def _full() -> Full:
    return Full("store_full", "The store's disk is full, so nothing was changed. Free some space.")


def _put(db: sqlite3.Connection, owner: bytes, fields: Fields) -> None:
    rows = ((owner, field, PADDING + value) for field, value in fields)
    db.executemany("INSERT OR REPLACE INTO fields VALUES (?, ?, ?)", rows)


def _drop(db: sqlite3.Connection, owner: bytes, fields: Sequence[str]) -> None:
    db.executemany("DELETE FROM fields WHERE owner = ? AND field = ?", [(owner, field) for field in fields])


def _plan(db: sqlite3.Connection, chore: str, due: float) -> None:
    _put(db, CHORES, [(_owner(chore).hex(), json.dumps([due, chore]).encode())])


def _due(db: sqlite3.Connection, chore: str) -> float | None:
    value = _value(db, CHORES, _owner(chore).hex())
    return float(json.loads(value)[0]) if value else None


def _owner(user: str) -> bytes:
    return hashlib.sha256(user.encode()).digest()


def _value(db: sqlite3.Connection, owner: bytes, field: str) -> bytes | None:
    rows = db.execute("SELECT value FROM fields WHERE owner = ? AND field = ?", (owner, field)).fetchall()
    return rows[0][0][PAGE:] if rows else None


def _empty_log(db: sqlite3.Connection) -> bool:
    """Deleted pages stay readable in the file and its log until the log is applied and cut. Say if it was.

    Every write waits meanwhile, so it doesn't wait long for another program's reader. The next scrub tries again.
    """
    db.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MS}")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.OperationalError:  # The change is committed by now, so a full disk must not fail it.
        return False
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_MS}")

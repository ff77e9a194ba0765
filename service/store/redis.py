"""The store in Redis or a Redis Cluster. A user is one hash, so every change lies in one slot."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any
from urllib.parse import quote, unquote

from cachetools.func import ttl_cache
from redis import Redis, RedisCluster
from redis.backoff import NoBackoff
from redis.exceptions import OutOfMemoryError, ReadOnlyError, RedisClusterException, RedisError, ResponseError
from redis.retry import Retry

from whatsit.model.errors import WhatsitError
from whatsit.service.errors import Full, Unavailable
from whatsit.service.store.base import FORMATS, VERSION, Fields
from whatsit.service.store.redis_checks import check_node

log = logging.getLogger(__name__)

USERS = "whatsit:user:"
NOTES = "whatsit:note:"
CHORES = "whatsit:chores"
EVEN_IF_FULL = "#!lua flags=allow-oom\n"

# ARGV: the expected version, how many fields to drop, those to drop, and then fields and values in turn.
COMMIT = f"""
if (redis.call('HGET', KEYS[1], '{VERSION}') or '') ~= ARGV[1] then return 0 end
local last_drop = 2 + tonumber(ARGV[2])
for i = 3, last_drop do redis.call('HDEL', KEYS[1], ARGV[i]) end
for i = last_drop + 1, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
return 1
"""
PLAN = "redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])"
TAKE = """
local chore = redis.call('ZRANGE', KEYS[1], '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, 1)[1]
if chore then redis.call('ZADD', KEYS[1], ARGV[2], chore) end
return chore
"""
FINISH = """
if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) == tonumber(ARGV[2]) then redis.call('ZREM', KEYS[1], ARGV[1]) end
"""


class RedisStore:
    def __init__(self, url: str, *, trusted: bool = False) -> None:
        try:
            with _connect(Redis, url, 5) as first:
                clustered = first.info("cluster").get("cluster_enabled")
            kind = RedisCluster if clustered else Redis
            self._reader = _connect(kind, url, 3)
            self._writer = _connect(kind, url, 30)
            for node in self._nodes():
                check_node(node, trusted=trusted)
        except (RedisError, RedisClusterException, ValueError) as error:
            raise Unavailable("store_unavailable", f"The Redis of --redis-url can't be used: {error}") from error
        if (found := self.note("format")) is None:
            self.put_note("format", b"1", replace=False)
        elif found.decode() not in map(str, FORMATS):
            raise WhatsitError("store_version", f"This Redis has format {found.decode()}. Upgrade Whatsit.")

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        with self._translated():
            return list(self._reader.hmget(_key(user), fields)) if fields else []

    def commit(self, user: str, expected: bytes | None, put: Fields, drop: Sequence[str] = (), *, frees: bool) -> bool:
        script = (EVEN_IF_FULL if frees else "#!lua") + COMMIT
        with self._translated():
            return bool(self._writer.eval(script, 1, _key(user), expected or b"", len(drop), *drop, *chain(*put)))

    def put(self, user: str, fields: Fields) -> None:
        with self._translated():
            self._writer.hset(_key(user), mapping=dict(fields))

    def drop(self, user: str, fields: Sequence[str]) -> None:
        with self._translated():
            self._writer.hdel(_key(user), *fields)

    def fields(self, user: str) -> list[str]:
        with self._translated():
            return [name.decode() for name in self._reader.hkeys(_key(user))]

    def erase(self, user: str) -> None:
        with self._translated():
            self._writer.unlink(_key(user))  # Its memory is freed on another thread.

    def scrub(self) -> bool:
        with self._translated():
            return all([_rewrite_files(node) for node in self._nodes()])  # noqa: C419

    def plan(self, chore: str, due: float) -> None:
        self._on_chores(PLAN, chore, due)

    def due(self, chore: str) -> float | None:
        with self._translated():
            due: float | None = self._reader.zscore(CHORES, chore)
            return due

    def take(self, until: float) -> str | None:
        chore = self._on_chores(TAKE, time.time(), until)
        return chore.decode() if chore else None

    def finish(self, chore: str, due: float) -> None:
        self._on_chores(FINISH, chore, due)

    def raise_format(self) -> None:
        self.put_note("format", b"%d" % FORMATS[-1], replace=True)

    def users(self) -> Iterator[str]:
        with self._translated():
            keys = set(self._reader.scan_iter(match=USERS + "*", count=1000))  # SCAN may give a key twice.
        return (unquote(key.decode()[len(USERS) + 1 : -1]) for key in keys)

    def note(self, name: str) -> bytes | None:
        with self._translated():
            value: bytes | None = self._reader.get(NOTES + name)
            return value

    def put_note(self, name: str, value: bytes, *, replace: bool, seconds: int | None = None) -> None:
        with self._translated():
            self._writer.set(NOTES + name, value, nx=not replace, ex=seconds)

    def check(self) -> None:
        self.note("format")  # Unlike PING, a read fails while a cluster is down.
        self._on_chores("return 1")  # A replica refuses any script that may write.

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _on_chores(self, script: str, *arguments: object) -> Any:
        with self._translated():
            return self._writer.eval(EVEN_IF_FULL + script, 1, CHORES, *arguments)

    def _nodes(self) -> list[Any]:
        if not isinstance(self._reader, Redis):
            return [self._reader.get_redis_connection(node) for node in self._reader.get_nodes()]
        return [self._reader]

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OutOfMemoryError as error:
            message = "Redis is full, so nothing was changed. Raise its maxmemory, or delete what is not needed."
            raise Full("store_full", message) from error
        except (RedisError, RedisClusterException) as error:
            _log_once_a_minute(f"{type(error).__name__}: {str(error)[:200]}")
            if isinstance(error, ReadOnlyError) or "readonly" in str(error):
                # After a failover, the address may by now lead to the new primary.
                for client in (self._reader, self._writer) if isinstance(self._reader, Redis) else ():
                    client.connection_pool.disconnect(inuse_connections=False)
            raise Unavailable("store_unavailable", "Redis is not answering. Try again in a moment.") from error


@ttl_cache(maxsize=16, ttl=60)
def _log_once_a_minute(cause: str) -> None:
    log.warning("Redis failed", extra={"cause": cause})


def _rewrite_files(node: Any) -> bool:
    """Its log and any snapshot. A rewrite that is under way already may have begun before the deletion."""

    def is_busy() -> bool:
        state = node.info("persistence")
        return any(
            state[name] for name in ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
        )

    if is_busy():
        return False
    try:
        for command in (node.bgrewriteaof, *([node.bgsave] if node.config_get("save")["save"] else [])):
            command()
            while is_busy():
                time.sleep(0.2)
    except ResponseError as error:
        _log_once_a_minute(f"deleted data stays in its files until it rewrites them itself: {error}")
        return "in progress" not in str(error)
    return bool(node.info("persistence")["aof_last_bgrewrite_status"] == "ok")


def _connect(kind: Any, url: str, timeout: float) -> Any:
    # No retries, which could repeat a write. Threads bound the connections, so the pool's own limit is out of reach.
    options = {"socket_connect_timeout": 2, "retry": Retry(NoBackoff(), 0), "max_connections": 100_000}
    # A cluster is always found again from the address that was given, in case all its nodes have moved.
    own = {"dynamic_startup_nodes": False} if kind is RedisCluster else {}
    return kind.from_url(url, socket_timeout=timeout, **options, **own)


def _tag(user: str) -> str:
    """Quoting leaves no brace that could end the hash tag."""
    return "{" + quote(user, safe="") + "}"


def _key(user: str) -> str:
    return USERS + _tag(user)

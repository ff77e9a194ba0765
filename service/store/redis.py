"""The store in Redis or a Redis Cluster. A user is one hash, so every change lies in one slot."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from redis import Redis, RedisCluster
from redis.backoff import NoBackoff
from redis.exceptions import OutOfMemoryError, RedisClusterException, RedisError
from redis.retry import Retry

from model.errors import WhatsitError
from service.errors import Full, Unavailable
from service.store.base import VERSION, Fields
from service.store.redis_checks import check_node

FORMAT = b"1"
USERS = "whatsit:user:"
NOTES = "whatsit:note:"
BATCH_BYTES = 16_000_000

# KEYS: the user, and fields staged for them. ARGV: the expected version, how many fields were staged, how many to drop,
# those to drop, and then fields and values in turn.
COMMIT = f"""
if (redis.call('HGET', KEYS[1], '{VERSION}') or '') ~= ARGV[1] then return 0 end
local staged = redis.call('HKEYS', KEYS[2])
if #staged ~= tonumber(ARGV[2]) then return 0 end
local last_drop = 3 + tonumber(ARGV[3])
for i = 4, last_drop do redis.call('HDEL', KEYS[1], ARGV[i]) end
for _, field in ipairs(staged) do
    redis.call('HSET', KEYS[1], field, redis.call('HGET', KEYS[2], field))
    redis.call('HDEL', KEYS[2], field)
end
for i = last_drop + 1, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
return 1
"""


class RedisStore:
    def __init__(self, url: str, *, trusted: bool = False) -> None:
        try:
            with _connect(Redis, url, 5) as first:
                clustered = first.info("cluster").get("cluster_enabled")
            kind = RedisCluster if clustered else Redis
            self._reader = _connect(kind, url, 3)
            self._writer = _connect(kind, url, 30)
            nodes = [node.redis_connection for node in self._reader.get_nodes()] if clustered else [self._reader]
            for node in nodes:
                check_node(node, trusted=trusted)
        except (RedisError, RedisClusterException, ValueError) as error:
            raise Unavailable("store_unavailable", f"The Redis of --redis-url can't be used: {error}") from error
        if (found := self.note("format")) is None:
            self.put_note("format", FORMAT, replace=False)
        elif found != FORMAT:
            raise WhatsitError("store_version", f"This Redis has format {found.decode()}. Upgrade Whatsit.")

    def read(self, user: str, fields: Sequence[str]) -> list[bytes | None]:
        with _translated():
            return list(self._reader.hmget(_key(user), fields)) if fields else []

    def commit(self, user: str, expected: bytes | None, put: Fields, drop: Sequence[str] = (), *, frees: bool) -> bool:
        # A large import goes ahead in batches, to a key that expires if this process dies.
        staging = f"whatsit:staging:{_tag(user)}:{secrets.token_hex(8)}"
        batch: list[str | bytes] = []
        size = staged = 0
        with _translated():
            try:
                for field, value in put:
                    if size > BATCH_BYTES:
                        pipeline = self._writer.pipeline(transaction=True)
                        staged += pipeline.hset(staging, items=batch).expire(staging, 3600).execute()[0]
                        batch, size = [], 0
                    batch += (field, value)
                    size += len(value)
                script = ("#!lua flags=allow-oom" if frees else "#!lua") + COMMIT
                arguments = (expected or b"", staged, len(drop), *drop, *batch)
                return bool(self._writer.eval(script, 2, _key(user), staging, *arguments))
            finally:
                if staged:
                    self._writer.unlink(staging)

    def erase(self, user: str) -> None:
        with _translated():
            self._writer.delete(_key(user))

    def users(self) -> Iterator[str]:
        with _translated():
            keys = set(self._reader.scan_iter(match=USERS + "*", count=1000))  # SCAN may give a key twice.
        return (unquote(key.decode()[len(USERS) + 1 : -1]) for key in keys)

    def note(self, name: str) -> bytes | None:
        with _translated():
            value: bytes | None = self._reader.get(NOTES + name)
            return value

    def put_note(self, name: str, value: bytes, *, replace: bool, seconds: int | None = None) -> None:
        with _translated():
            self._writer.set(NOTES + name, value, nx=not replace, ex=seconds)

    def check(self) -> None:
        self.note("format")  # Unlike PING, a read fails while a cluster is down.

    def close(self) -> None:
        self._reader.close()
        self._writer.close()


def _connect(kind: Any, url: str, timeout: float) -> Any:
    # No retries, which could repeat a write. Threads bound the connections, so the pool's own limit is out of reach.
    return kind.from_url(
        url, socket_timeout=timeout, socket_connect_timeout=2, retry=Retry(NoBackoff(), 0), max_connections=100_000
    )


def _tag(user: str) -> str:
    """Quoting leaves no brace that could end the hash tag."""
    return "{" + quote(user, safe="") + "}"


def _key(user: str) -> str:
    return USERS + _tag(user)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:
        message = "Redis is full, so nothing was changed. Raise its maxmemory, or delete what is not needed."
        raise Full("store_full", message) from error
    except (RedisError, RedisClusterException) as error:
        raise Unavailable("store_unavailable", "Redis is not answering. Try again in a moment.") from error

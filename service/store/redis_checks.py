"""Redis holds the only copy of what users taught, so it must be one that keeps it."""

from typing import Any

from redis.exceptions import ResponseError

from whatsit.model.errors import WhatsitError

NEEDED = {
    "appendonly": ("yes", "keeps no log of writes"),
    "appendfsync": ("always", "answers before a write is on disk"),
    "maxmemory-policy": ("noeviction", "evicts keys when it is full"),
}
WAY_OUT = "If it is a managed Redis that you know keeps its data, pass --redis-trusted (WHATSIT_REDIS_TRUSTED=true)."


def check_node(node: Any, *, trusted: bool) -> None:
    version = str(node.info("server")["redis_version"])
    if int(version.partition(".")[0]) < 7:
        raise WhatsitError("redis_too_old", f"This is Redis {version}. Whatsit needs 7 or later.")
    if trusted:
        return
    try:
        found = node.config_get(*NEEDED)
    except ResponseError as error:
        wanted = ", ".join(f"`{name} {value}`" for name, (value, _) in NEEDED.items())
        raise WhatsitError("redis_unsafe", f"This Redis hides its settings. It needs {wanted}. {WAY_OUT}") from error
    faults = [f"It {why}: set `{name} {value}`." for name, (value, why) in NEEDED.items() if found.get(name) != value]
    if faults:
        raise WhatsitError("redis_unsafe", " ".join(["This Redis could lose what users teach.", *faults, WAY_OUT]))

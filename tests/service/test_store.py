"""One suite for every store."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.servers import free_port, until
from whatsit.model.errors import WhatsitError
from whatsit.service.errors import Full, Unavailable
from whatsit.service.store.base import VERSION
from whatsit.service.store.redis import RedisStore
from whatsit.service.store.sqlite import SqliteStore
from whatsit.service.store.storage import BATCH_BYTES, Lease, Storage


@pytest.fixture(params=["sqlite", "redis", "cluster"])
def store(request, tmp_path, start_redis):
    if request.param == "sqlite":
        opened = SqliteStore(tmp_path / "store")
    else:
        opened = RedisStore((start_redis() if request.param == "redis" else request.getfixturevalue("cluster")[0]).url)
    with closing(opened):
        before = set(opened.users())
        yield opened
        for user in set(opened.users()) - before:
            opened.erase(user)


def test_a_commit_needs_the_current_version(store, user):
    assert store.commit(user, None, [(VERSION, b"1"), ("a", b"\0\xff"), ("b", b"")], frees=False)
    assert not store.commit(user, None, [(VERSION, b"2"), ("a", b"late")], frees=False)
    assert not store.commit(user, b"0", [(VERSION, b"2")], ["a"], frees=True)
    assert store.read(user, [VERSION, "a", "b", "c"]) == [b"1", b"\0\xff", b"", None]
    assert store.commit(user, b"1", [(VERSION, b"2"), ("c", b"c")], ["a"], frees=True)
    assert store.read(user, [VERSION, "a", "b", "c"]) == [b"2", None, b"", b"c"]
    store.erase(user)
    assert not store.commit(user, b"2", [("a", b"late")], frees=False)
    assert store.read(user, [VERSION, "a", "b", "c"]) == [None] * 4
    assert user not in store.users()


def test_racing_writers_lose_nothing(store, user):
    def count(_):
        while True:
            (old,) = store.read(user, [VERSION])
            if store.commit(user, old, [(VERSION, b"%d" % (int(old or 0) + 1))], frees=False):
                return

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(30)))
    assert store.read(user, [VERSION]) == [b"30"]


def test_a_commit_of_many_batches_is_all_or_nothing_and_can_be_repeated(store, user):
    storage, lease = Storage(store, 120), Lease()

    def fields(fail):
        yield from ((f"frames:{n}", bytes([n]) * (BATCH_BYTES // 2 + 1)) for n in range(3))
        if fail:
            raise KeyError
        yield VERSION, b"1"

    with pytest.raises(KeyError):
        storage.commit(user, None, fields(True), frees=False)
    assert not storage.commit(user, b"other", fields(False), frees=False, lease=lease)
    assert storage.read(user, [VERSION]) == [None] and store.due(f"sweep:{user}")
    assert storage.commit(user, None, fields(False), frees=False, lease=lease)
    assert [set(value) for value in storage.read(user, [f"frames:{n}" for n in range(3)])] == [{0}, {1}, {2}]
    lease.renewed -= 100  # The sweep may have begun by now.
    with pytest.raises(Unavailable):
        storage.commit(user, b"1", fields(False), frees=False, lease=lease)
    storage.erase(user)
    assert store.fields(user) == []


def test_a_chore_is_taken_by_one_and_outlasts_a_taker_who_fails(store, user):
    later = time.time() + 1000.123
    store.plan(user, 1)
    assert store.take(2) == user and store.take(later) == user
    assert store.take(later) != user and store.due(user) == later
    store.finish(user, 2)
    assert store.due(user) == later
    store.finish(user, later)
    assert store.due(user) is None


def test_another_programs_reader_delays_only_the_scrub(tmp_path):
    with closing(SqliteStore(tmp_path / "store")) as store, closing(sqlite3.connect(tmp_path / "store")) as reader:
        store.commit("ann", None, [(VERSION, b"1"), ("a", b"a secret")], frees=False)
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM fields").fetchone()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(store.erase, "ann").result(20)  # Under SQLite's own 30 seconds.
        assert store.commit("bob", None, [(VERSION, b"1")], frees=False) and not store.scrub()
        reader.rollback()
        assert store.scrub() and not any(b"a secret" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_full_disk_refuses_growth_and_gives_up_its_reserve_for_a_deletion(tmp_path, monkeypatch):
    with closing(SqliteStore(tmp_path / "store")) as store:
        store.commit("ann", None, [(VERSION, b"1")], frees=False)
        assert (tmp_path / "store.reserve").stat().st_size > 3 * 2 * BATCH_BYTES - 1
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        store.erase("ann")
        assert not (tmp_path / "store.reserve").exists()
        with pytest.raises(Full):
            store.commit("bob", None, [(VERSION, b"1")], frees=False)


def test_a_primary_that_has_become_a_replica_is_not_ready_and_says_why(start_redis, caplog):
    old, new = start_redis(), start_redis()
    store = RedisStore(old.url)
    old.client.replicaof("127.0.0.1", new.port)
    with pytest.raises(Unavailable):
        store.check()
    assert "replica" in caplog.records[-1].cause
    old.client.replicaof("NO", "ONE")
    store.check()


def test_no_id_reaches_another(store):
    ids = ["a", "A", "a}", "{a}", "{}", "}{", "a:b", "a%7D", "*", "a*", "[a]", "a'; --", "é", "e\u0301", "鍵", " a"]
    for id_ in ids:
        assert store.commit(id_, None, [(VERSION, id_.encode())], frees=False)
    store.erase("*")
    ids.remove("*")
    assert set(ids) <= set(store.users())
    assert [store.read(id_, [VERSION]) for id_ in ids] == [[id_.encode()] for id_ in ids]


def test_notes(store, user):
    store.put_note(user, b"first", replace=False)
    store.put_note(user, b"second", replace=False)
    assert store.note(user) == b"first"
    store.put_note(user, b"third", replace=True, seconds=1)
    until(lambda: store.note(user) is None)


def test_sqlite_keeps_no_trace_of_erased_users_however_its_pages_were_shuffled(tmp_path):
    rng = random.Random(0)
    versions = {f"person-{n:03}": None for n in range(60)}
    with closing(SqliteStore(tmp_path / "store")) as store:
        for turn in range(400):
            user = rng.choice(list(versions))
            put = [(VERSION, b"%d" % turn), (f"f{rng.randrange(4)}", user.encode() * rng.choice([1, 9, 90, 900]))]
            assert store.commit(user, versions[user], put, frees=False)
            versions[user] = b"%d" % turn
        gone = rng.sample(list(store.users()), 45)
        for user in gone:
            store.erase(user)
        left = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        assert all(user.encode() in left for user in store.users())
    assert [user for user in gone if user.encode() in left] == []


def test_sqlite_refuses_other_files_and_later_formats(tmp_path):
    (tmp_path / "text").write_text("not a database" * 100)
    with pytest.raises(WhatsitError, match="not a database"):
        SqliteStore(tmp_path / "text")
    SqliteStore(tmp_path / "store").close()
    assert (tmp_path / "store").stat().st_mode & 0o077 == 0
    for pragma, message in [("user_version = 3", "Upgrade"), ("application_id = 0", "not a Whatsit store")]:
        with closing(sqlite3.connect(tmp_path / "store")) as db:
            db.execute(f"PRAGMA {pragma}")
        with pytest.raises(WhatsitError, match=message):
            SqliteStore(tmp_path / "store")


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("appendonly", "no", "appendonly yes"),
        ("appendfsync", "everysec", "appendfsync always"),
        ("maxmemory_policy", "allkeys-lru", "maxmemory-policy noeviction"),
    ],
)
def test_a_redis_that_could_lose_data_is_refused(start_redis, name, value, advice):
    url = start_redis(**{name: value}).url
    with pytest.raises(WhatsitError, match=advice):
        RedisStore(url)
    RedisStore(url, trusted=True).check()


def test_a_redis_that_hides_its_settings_needs_the_flag(start_redis):
    redis = start_redis()
    redis.client.execute_command("ACL", "SETUSER", "default", "-config")
    with pytest.raises(WhatsitError, match="--redis-trusted"):
        RedisStore(redis.url)
    RedisStore(redis.url, trusted=True).check()


def test_every_node_of_a_cluster_is_checked(cluster):
    cluster[2].client.config_set("appendfsync", "no")
    try:
        with pytest.raises(WhatsitError, match="appendfsync always"):
            RedisStore(cluster[0].url)
    finally:
        cluster[2].client.config_set("appendfsync", "always")


def test_a_missing_redis_is_named_without_its_password():
    with pytest.raises(Unavailable, match="--redis-url") as raised:
        RedisStore(f"redis://:hunter2@127.0.0.1:{free_port()}")
    assert "hunter2" not in str(raised.value)


def test_a_full_redis_takes_only_what_frees(start_redis, user):
    redis = start_redis()
    store = RedisStore(redis.url)
    store.commit(user, None, [(VERSION, b"1"), ("a", b"a")], frees=False)
    redis.client.config_set("maxmemory", 1)
    with pytest.raises(Full):
        store.commit(user, b"1", [(VERSION, b"2")], ["a"], frees=False)
    assert RedisStore(redis.url).read(user, [VERSION, "a"]) == [b"1", b"a"]
    assert store.commit(user, b"1", [(VERSION, b"2")], ["a"], frees=True)
    store.erase(user)
    assert list(store.users()) == []

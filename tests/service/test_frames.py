"""Kept frames in a folder or a bucket, and what is swept away."""

import hashlib
import shutil
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.servers import until
from tests.service.kit import names, refusal
from whatsit.model.checkpoint import Checkpoint, Description
from whatsit.service.store.redis import RedisStore


@pytest.fixture(params=["folder", "s3"])
def blobs(request, tmp_path):
    """The server's options, and the keys that are there."""
    if request.param == "s3":
        s3 = request.getfixturevalue("s3")
        bucket = s3.bucket()
        before = {entry["path"] for entry in bucket.list().collect()}
        return SimpleNamespace(
            options={"frames_url": s3.url, "env": s3.env},
            keys=lambda: {entry["path"] for entry in bucket.list().collect()} - before,
            put=bucket.put,
            delete=bucket.delete,
        )
    root = tmp_path / "frames"
    return SimpleNamespace(
        options={"frames_url": root},
        keys=lambda: {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()},
        put=lambda key, value: (root / key).write_bytes(value),
        delete=lambda key: (root / key).unlink(),
    )


def thumbnail(server, user, kept, number=0):
    return server.http.get(f"/users/{user}/objects/{kept['id']}/examples/{kept['examples'][number]['id']}/thumbnail")


def on_disk(folder, text):
    return subprocess.run(["grep", "-rqF", text, folder], check=False).returncode == 0


def test_redis_holds_only_features_and_a_deletion_leaves_nothing(serve, start_redis, blobs, drawn):
    redis = start_redis(save="3600 1", rdbcompression="no")
    server = serve("default", redis_url=redis.url, sweep_seconds=3, **blobs.options)
    kept = server.teach("ann", "a private name", drawn / "videos/teach/box/0.mp4")
    assert redis.client.memory_usage("whatsit:user:{ann}", samples=0) < 350_000
    assert thumbnail(server, "ann", kept).status_code == 200
    (key,) = blobs.keys()
    redis.client.save()
    assert on_disk(redis.folder, "a private name")

    blobs.put(key + "-left-by-a-crash", b"frames")
    with closing(RedisStore(redis.url)) as store:
        store.plan("sweep:ann", 0)
    until(lambda: blobs.keys() == {key})
    assert server.http.delete("/users/ann").status_code == 204
    assert blobs.keys() == set()
    until(lambda: not on_disk(redis.folder, "a private name"))


def test_a_missing_blob_costs_only_its_example(serve, blobs, tmp_path, photos):
    server = serve(**blobs.options)
    bag, can = server.teach("ann", "bag", *photos["bag"]), server.teach("ann", "can", photos["can"][0])
    for lost in (bag["examples"][0], can["examples"][0]):
        blobs.delete(next(key for key in blobs.keys() if key.endswith(lost["id"])))  # noqa: SIM118
    assert refusal(thumbnail(server, "ann", bag)) == (410, "frames_missing")
    export = server.http.get("/users/ann/export")
    assert export.headers["x-examples-missing"] == "2"
    assert [
        len(o["examples"]) for o in server.post("/users/bob/import", export.content, field="file").json()["objects"]
    ] == [1]
    backup = server.run("backup", tmp_path / "backup")
    assert (backup.returncode, backup.stderr.count("is missing")) == (0, 2)

    Checkpoint(Description(input_size=128)).save(tmp_path / "smaller.safetensors")
    server.stop()
    server.start(checkpoint=tmp_path / "smaller.safetensors")
    examples = [example for kept in server.objects("ann") for example in kept["examples"]]
    assert [example["used"] for example in examples] == [False, True, False]
    assert examples[0]["advice"][0]["code"] == "frames_missing"
    assert server.recognize("ann", photos["bag"][1])["object"] == "bag"
    assert server.http.delete(f"/users/ann/objects/{bag['id']}/examples/{examples[0]['id']}").status_code == 204


def test_backup_restore_and_migrate_carry_the_blobs(serve, start_redis, blobs, tmp_path, photos):
    first, plain = serve(**blobs.options), serve()
    kept = first.teach("ann", "bag", *photos["bag"])
    picture, keys = thumbnail(first, "ann", kept).content, blobs.keys()
    assert "--frames-url" in first.run("backup", tmp_path / "partial", WHATSIT_FRAMES_URL="").stderr
    first.run("backup", tmp_path / "backup")
    plain.run("restore", tmp_path / "backup")
    assert thumbnail(plain, "ann", kept).content == picture

    sharing = serve(**blobs.options)
    sharing.run("restore", tmp_path / "backup")
    assert thumbnail(sharing, "ann", kept).content == picture and len(blobs.keys()) == 4
    sharing.http.delete("/users/ann")
    first.stop()
    redis = start_redis()
    assert first.run("migrate", "--redis-url", redis.url).returncode == 0
    assert thumbnail(first.start(redis_url=redis.url), "ann", kept).content == picture and blobs.keys() == keys


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_what_the_last_release_stored_moves_out_by_itself(serve, start_redis, store, data, tmp_path):
    released, options = data.parent / "released/0.2.0", {"frames_url": tmp_path / "frames", "sweep_seconds": 1}
    if store == "sqlite":
        shutil.copyfile(released / "whatsit.sqlite", tmp_path / "whatsit.sqlite")
        server = serve(data_dir=tmp_path, **options)
    else:
        redis = start_redis(appendonly="no")
        redis.kill()
        shutil.copyfile(released / "redis.rdb", redis.folder / "dump.rdb")
        redis.start().client.config_set("appendonly", "yes")
        server = serve(redis_url=redis.url, **options)
    objects = server.objects("ann")
    examples = [(kept, number) for kept in objects for number in range(len(kept["examples"]))]
    folder = f"*/{hashlib.sha256(b'ann').hexdigest()}/{'?' * 24}"
    until(lambda: len(list((tmp_path / "frames").glob(folder))) == len(examples) + 1)
    assert len(objects) == 3 and {thumbnail(server, "ann", *one).status_code for one in examples} == {200}
    assert len(server.http.get("/users/ann/tokens").json()["tokens"]) == 1
    if store == "redis":

        def kinds():
            return {name.split(b":")[1] for name in redis.client.hkeys("whatsit:user:{ann}") if b":" in name}

        until(lambda: len(kinds()) == 1)  # No frames, and the features of one checkpoint.
        assert names(server, "ann") == [kept["name"] for kept in objects]


def test_a_killed_backup_leaves_nothing(serve, tmp_path, photos):
    server = serve()
    server.teach("ann", "bag", *photos["bag"])
    stall = "import whatsit.service.library.copying as c, time; c.copy_users = lambda *_: time.sleep(600)"
    command = [
        sys.executable,
        "-c",
        f"{stall}\nfrom whatsit.service.cli import main; main()",
        "backup",
        tmp_path / "backup",
    ]
    with subprocess.Popen(command, env=server.env) as process:
        until(lambda: list(tmp_path.glob(".partial*/backup")))
        process.kill()
    until(lambda: not list(tmp_path.iterdir()))

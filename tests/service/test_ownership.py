import io
import json
import zipfile

import pytest

from tests.service.kit import HeldUpload, bearer, names, refusal


@pytest.fixture(scope="module")
def export(server, photos, video):
    server.teach("exporter", "cup", video)
    bag = server.teach(
        "exporter", "袋", *photos["bag"], box=["null", '{"x": 0.1, "y": 0.2, "width": 0.5, "height": 0.5}']
    )
    server.post("/users/exporter/corrections", photos["bear"][0], field="file", object_id=bag["id"])
    server.post("/users/exporter/corrections", photos["can"][0], field="file")
    server.token("exporter", label="her phone")
    return server.http.get("/users/exporter/export").content


def members(export):
    with zipfile.ZipFile(io.BytesIO(export)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_an_import_on_another_server_gives_the_same_answers(server, redis_pair, export, user, photos):
    other = redis_pair[0]
    assert b"her phone" not in b"".join(members(export).values())
    for _ in range(2):
        response = other.post(f"/users/{user}/import", export, field="file", headers={"Idempotency-Key": "k"})
        assert (response.status_code, [kept["name"] for kept in response.json()["objects"]]) == (201, ["cup", "袋"])
    for paths in photos.values():
        assert other.recognize(user, paths[0]) == server.recognize("exporter", paths[0])
    assert other.objects(user)[1]["examples"][1]["box"] == {"x": 0.1, "y": 0.2, "width": 0.5, "height": 0.5}
    assert other.http.get(f"/users/{user}/tokens").json() == {"tokens": []}


def test_an_import_is_all_or_nothing_and_never_overwrites(server, export, user):
    path = f"/users/{user}/import"
    cup, bag = (
        f"/users/{user}/objects/{kept['id']}" for kept in server.post(path, export, field="file").json()["objects"]
    )
    server.http.patch(cup, json={"name": "old cup"})
    assert refusal(server.post(path, export, field="file")) == (409, "name_taken")
    assert names(server, user) == ["old cup", "袋"]
    server.http.patch(bag, json={"name": "old bag"})
    assert server.post(path, export, field="file").status_code == 201
    ids = {kept["name"]: kept["id"] for kept in server.objects(user)}
    assert list(ids) == ["old cup", "old bag", "cup", "袋"]
    corrections = server.http.get(f"/users/{user}/corrections").json()["corrections"]
    assert [correction["object_id"] for correction in corrections] == [ids["old bag"], None, ids["袋"], None]


def test_bad_archives_are_refused_and_add_nothing(server, export, user):
    files = members(export)
    manifest, frames = json.loads(files["manifest.json"]), list(files)[-1]

    def edited(**changes):
        return zipped(files | {"manifest.json": json.dumps(manifest | changes)})

    invalid = {
        "empty": b"",
        "truncated": export[:-100],
        "flipped bits": export[:50_000] + b"XXXX" + export[50_004:],
        "no manifest": zipped({"a": "b"}),
        "a way out": zipped(files | {"../escaped": "x"}),
        "missing frames": zipped({name: files[name] for name in files if name != frames}),
        "damaged frames": zipped(files | {frames: files[frames][:-9]}),
        "later version": edited(version=2),
        "stray correction": edited(objects=manifest["objects"][:1]),
        "no examples": edited(objects=[manifest["objects"][1] | {"examples": []}]),
        "unbounded method": zipped(files, zipfile.ZIP_BZIP2),
    }
    for why, content in invalid.items():
        assert refusal(server.post(f"/users/{user}/import", content, field="file")) == (422, "invalid_archive"), why
    bombs = [
        zipped(files | {frames: bytes(50_000_000)}),
        zipped(files | {"manifest.json": b" " * 50_000_000}),
        zipped({f"{n:060000}": "" for n in range(150)}),
    ]
    for content in bombs:
        assert refusal(server.post(f"/users/{user}/import", content, field="file")) == (413, "archive_too_large")
    many = edited(objects=[manifest["objects"][1] | {"examples": manifest["objects"][1]["examples"] * 60}])
    assert refusal(server.post(f"/users/{user}/import", many, field="file")) == (422, "too_many_examples")
    assert refusal(server.http.get(f"/users/{user}/export")) == (404, "user_not_found")


def test_a_later_user_of_the_same_id_sees_nothing_of_the_deleted_one(pair, user, photos):
    one, other = pair
    bag = one.teach(user, "bag", photos["bag"][0])
    token = one.token(user)["token"]
    assert other.recognize(user, photos["bag"][0])["object"] == "bag"
    assert one.http.delete(f"/users/{user}", headers=bearer(token)).status_code == 204
    one.teach(user, "can", photos["can"][0])
    assert [c["name"] for c in other.recognize(user, photos["bag"][0])["candidates"]] == ["can"]
    assert refusal(other.http.get(f"/users/{user}/objects", headers=bearer(token))) == (401, "invalid_token")
    thumbnail = f"/users/{user}/objects/{bag['id']}/examples/{bag['examples'][0]['id']}/thumbnail"
    assert other.http.get(thumbnail).status_code == 404


@pytest.mark.parametrize("existed", [True, False])
def test_a_deleted_user_doesnt_come_back_through_a_teach_under_way(pair, user, photos, existed):
    one, other = pair
    if existed:
        one.token(user)
    with HeldUpload(other, f"/users/{user}/objects", photos["bag"][0], name="bag") as upload:
        assert one.http.delete(f"/users/{user}").status_code == 204
        assert refusal(upload.finish()) == (410, "user_deleted")
    assert user not in one.http.get("/users").text


def test_deleting_leaves_nothing_in_the_sqlite_file(server, user, drawn):
    def stored():
        return b"".join(path.read_bytes() for path in server.settings["data_dir"].iterdir())

    def teach(name, content):
        kept = server.teach(user, name, content)
        path = f"/users/{user}/objects/{kept['id']}"
        thumbnail = server.http.get(f"{path}/examples/{kept['examples'][0]['id']}/thumbnail").content
        return path, [name.encode(), *(thumbnail[start : start + 40] for start in range(2000, 9000, 1500))]

    unseen = [drawn / "toys" / name for name in ("toy-8", "toy-9")]  # Photos that no other test has taught.
    (path, first), (_, second) = (teach(f"secret {n} of {user}", folder / "0.jpg") for n, folder in enumerate(unseen))
    assert sum(trace in stored() for trace in first + second) >= 10
    server.http.delete(path)
    left = stored()
    assert not any(trace in left for trace in first)
    server.http.delete(f"/users/{user}")
    left = stored()
    assert not any(trace in left for trace in [*second, user.encode()])


def test_redis_holds_only_what_the_catalog_names(redis_pair, shared_redis, user, photos):
    server, key = redis_pair[0], f"whatsit:user:{{{user}}}"
    path = f"/users/{user}/objects/{server.teach(user, 'bag', photos['bag'][0])['id']}"
    server.post(f"{path}/examples", photos["bag"][1])
    kinds = sorted(field.partition(b":")[0].decode() for field in shared_redis.client.hkeys(key))
    assert kinds == ["catalog", "features", "frames", "frames", "version"]
    assert shared_redis.client.memory_usage(key, samples=0) < 2_000_000
    server.http.delete(path)
    assert sorted(shared_redis.client.hkeys(key)) == [b"catalog", b"version"]
    server.http.delete(f"/users/{user}")
    assert shared_redis.client.keys(f"*{user}*") == []


def test_the_operator_lists_users_a_page_at_a_time(service, user, photos):
    for suffix in "cab":
        service.token(f"zz{user}{suffix}")
    service.teach(f"zz{user}b", "bag", photos["bag"][0])
    page = service.http.get("/users", params={"after": f"zz{user}", "limit": 2}).json()
    assert page["users"] == [{"id": f"zz{user}a", "objects": 0}, {"id": f"zz{user}b", "objects": 1}]
    assert service.http.get("/users", params={"after": page["next"]}).json()["users"][0]["id"] == f"zz{user}c"


def test_under_the_default_checkpoint_an_import_learns_and_answers_the_same(default_server, user, photos, video):
    server, copy = default_server, f"{user}-copy"
    for name, files in [("cup", [video]), ("bag", photos["bag"]), ("twin", photos["bag"])]:
        server.teach(user, name, *files)
    assert server.post(f"/users/{user}/corrections", photos["bear"][0], field="file").status_code == 201
    export = server.http.get(f"/users/{user}/export").content
    assert server.post(f"/users/{copy}/import", export, field="file").status_code == 201
    taught, imported = server.objects(user), server.objects(copy)
    for example in (example for kept in taught + imported for example in kept["examples"]):
        del example["id"]
    assert taught == imported
    assert any(advice["code"] == "easily_confused" and "“bag”" in advice["message"] for advice in taught[2]["advice"])
    for picture in (photos["bag"][1], photos["bear"][0]):
        assert server.recognize(copy, picture) == server.recognize(user, picture)

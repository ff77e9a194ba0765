import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.service.kit import encoded, names, refusal

BOX = {"x": 0.25, "y": 0.25, "width": 0.5, "height": 0.5}


def test_an_object_from_teaching_to_deleting(service, user, photos):
    assert service.objects(user) == []
    nothing = {"object": None, "object_id": None, "advice": [], "candidates": []}
    assert service.recognize(user, photos["bag"][0]) == nothing
    bag, bear = (service.teach(user, name, *photos[name]) for name in ("bag", "bear"))
    assert [(e["width"], e["height"]) for e in bag["examples"]] == [Image.open(path).size for path in photos["bag"]]
    assert isinstance(bag["enough"], bool)
    path = f"/users/{user}/objects/{bear['id']}"
    assert service.http.get(path).json() == bear

    answer = service.recognize(user, photos["bear"][0])
    assert (answer["object"], answer["object_id"]) == ("bear", bear["id"])
    assert [(c["name"], c["present"], c["box"]) for c in answer["candidates"]] == [
        ("bear", True, None),
        ("bag", False, None),
    ]
    assert len(service.recognize(user, photos["bear"][0], top=1)["candidates"]) == 1

    assert service.http.patch(path, json={"name": " テディ "}).json()["name"] == "テディ"
    assert service.recognize(user, encoded(photos["bear"][0], "PNG"))["object"] == "テディ"
    assert service.http.delete(path).status_code == 204
    assert refusal(service.http.get(path)) == refusal(service.http.delete(path)) == (404, "object_not_found")
    assert [c["name"] for c in service.recognize(user, photos["bear"][0])["candidates"]] == ["bag"]


def test_a_name_is_taken_in_any_form(server, user, photos):
    server.teach(user, "Café", photos["can"][0])
    other = f"/users/{user}/objects/{server.teach(user, 'bowl', photos['bowl'][0])['id']}"
    assert refusal(server.post(f"/users/{user}/objects", photos["can"][0], name=" CAFE\u0301")) == (409, "name_taken")
    assert refusal(server.http.patch(other, json={"name": "café"})) == (409, "name_taken")
    assert server.http.patch(other, json={"name": "Bowl"}).json()["name"] == "Bowl"
    assert refusal(server.http.patch(other, json={"name": " "})) == (422, "invalid_name")


def test_removing_an_example_undoes_adding_it(service, user, photos):
    service.teach(user, "can", photos["can"][0])
    bag = service.teach(user, "bag", photos["bag"][0])
    examples = f"/users/{user}/objects/{bag['id']}/examples"
    before = service.recognize(user, photos["bear"][1])
    added = service.post(examples, photos["bear"][0])
    assert added.status_code == 201
    first, second = (example["id"] for example in added.json()["examples"])
    assert service.recognize(user, photos["bear"][1]) != before

    thumbnail = Image.open(io.BytesIO(service.http.get(f"{examples}/{second}/thumbnail").content))
    original = Image.open(photos["bear"][0])
    assert thumbnail.width / thumbnail.height == pytest.approx(original.width / original.height, abs=0.01)

    assert service.http.delete(f"{examples}/{second}").status_code == 204
    assert service.recognize(user, photos["bear"][1]) == before
    assert refusal(service.http.get(f"{examples}/{second}/thumbnail")) == (404, "example_not_found")
    assert refusal(service.http.delete(f"{examples}/{first}")) == (409, "last_example")


def test_a_bad_file_is_named_and_nothing_is_taught(server, user, photos, drawn):
    audio = drawn / "sound.m4a"
    response = server.post(f"/users/{user}/objects", photos["bag"][0], audio, name="bag")
    assert refusal(response) == (422, "audio_only")
    assert audio.name in response.json()["detail"]
    for content in (b"", b"\xff\xd8\xff" + bytes(range(256)) * 9, b"#EXTM3U\n#EXTINF:1,\nother.mp4\n"):
        assert refusal(server.post(f"/users/{user}/objects", content, name="bag"))[0] == 422
        assert refusal(server.post(f"/users/{user}/recognize", content, field="file"))[0] == 422
    response = server.http.post(f"/users/{user}/objects", data={"name": "bag", "files": "bag.jpg"})
    assert refusal(response) == (422, "invalid_request")
    assert "-F files=@" in response.json()["detail"]
    assert user not in server.http.get("/users").text
    assert [path for path in server.temporary.rglob("*") if path.is_file()] == []


def test_a_video_gives_a_line_a_frame(server, user, photos, video, drawn):
    server.teach(user, "cup", drawn / "videos" / "teach" / "cup" / "0.mp4")
    bag = server.teach(user, "bag", photos["bag"][0])
    response = server.post(f"/users/{user}/recognize?top=1&find={bag['id']}", video, field="file")
    lines = [json.loads(line) for line in response.text.splitlines()]
    assert response.headers["content-type"] == "application/x-ndjson"
    assert len(lines) > 50
    assert [line["frame"] for line in lines] == list(range(len(lines)))
    assert all("bag" in [c["name"] for c in line["candidates"]] for line in lines)


def test_a_box_goes_with_its_photo(server, user, photos, video):
    path = f"/users/{user}/objects"
    taught = server.teach(user, "bag", *photos["bag"], box=["null", json.dumps(BOX)])
    assert [example["box"] for example in taught["examples"]] == [None, BOX]
    for box in (
        "{",
        json.dumps(BOX | {"x": 0.9}),
        json.dumps(BOX | {"width": 0}),
        json.dumps(BOX | {"y": float("nan")}),
    ):
        assert refusal(server.post(path, photos["can"][0], name="can", box=box)) == (422, "invalid_box")
    assert refusal(server.post(path, *photos["can"], name="can", box=json.dumps(BOX))) == (422, "invalid_box")
    assert refusal(server.post(path, video, name="cup", box=json.dumps(BOX))) == (422, "box_needs_photo")


def test_corrections(service, user, photos):
    ids = {name: service.teach(user, name, photos[name][0])["id"] for name in ("bag", "can")}
    path, picture = f"/users/{user}/corrections", photos["bear"][0]
    before = service.recognize(user, picture)
    other = "can" if before["object"] == "bag" else "bag"
    assert refusal(service.post(path, picture, field="file", object_id="unknown")) == (404, "object_not_found")

    none = service.post(path, picture, field="file").json()
    assert service.recognize(user, picture)["object"] is None
    assert service.http.get(path).json() == {"corrections": [none]}
    assert service.http.get(f"{path}/{none['id']}/thumbnail").headers["content-type"] == "image/jpeg"
    assert service.http.delete(f"{path}/{none['id']}").status_code == 204
    assert service.recognize(user, picture) == before

    assert service.post(path, picture, field="file", object_id=ids[other]).status_code == 201
    assert service.recognize(user, picture)["object"] == other
    service.http.delete(f"/users/{user}/objects/{ids[other]}")
    assert service.http.get(path).json() == {"corrections": []}


def test_an_upload_with_one_key_is_applied_once_on_any_replica(pair, user, photos):
    def twice(path, key, **form):
        def post(replica):
            return replica.post(path, photos["bag"][0], headers={"Idempotency-Key": key}, **form)

        with ThreadPoolExecutor() as pool:
            responses = [*pool.map(post, pair), post(pair[0])]
        assert [response.status_code for response in responses] == [201] * 3
        assert len({response.json()["id"] for response in responses}) == 1
        return responses[-1].json()

    bag = twice(f"/users/{user}/objects", "one", name="bag")
    assert len(twice(f"/users/{user}/objects/{bag['id']}/examples", "two")["examples"]) == 2
    twice(f"/users/{user}/corrections", "three", field="file")
    assert len(pair[0].http.get(f"/users/{user}/corrections").json()["corrections"]) == 1
    reused = pair[0].post(f"/users/{user}/objects", photos["can"][0], headers={"Idempotency-Key": "one"}, name="bag")
    assert refusal(reused) == (422, "idempotency_key_reused")
    assert names(pair[1], user) == ["bag"]

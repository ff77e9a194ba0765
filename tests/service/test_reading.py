"""What is read is the user's text."""

import io
import zipfile

from tests.packs import pack, photo
from tests.service.kit import ask, bearer, refusal
from whatsit.model.media import jpeg


def query(dose, seed=0, name="Warfarin"):
    return jpeg.encode(photo(pack(name, f"{dose} mg tablets"), span=0.6, seed=seed, turn=seed / 10)[0])


def test_labels_are_told_apart_exported_and_never_logged(default_server, user):
    server = default_server
    assert server.teach(user, "one", query(1, 1), query(1, 2))["text"][0] == "Warfarin"
    advice = {one["code"]: one["message"] for one in server.teach(user, "five", query(5, 1), query(5, 2))["advice"]}
    assert "Only this one says “5 mg tablets”. Only that one says “1 mg tablets”" in advice["easily_confused"]
    again = {one["code"]: one["message"] for one in server.teach(f"{user}-b", "a", query(1, 1))["advice"]}
    assert "easily_confused" not in again
    again = {one["code"]: one["message"] for one in server.teach(f"{user}-b", "b", query(1, 2))["advice"]}
    assert "Nothing that can be read on them differs" in again["easily_confused"]

    answer = server.recognize(user, query(5))
    assert answer["object"] == "five" and "5 mg tablets" in answer["candidates"][0]["text"]
    with server.stream(user) as stream:
        assert "1 mg tablets" in [ask(stream, query(1)) for _ in range(15)][-1]["candidates"][0]["text"]

    export = server.http.get(f"/users/{user}/export").content
    assert zipfile.is_zipfile(io.BytesIO(export))
    imported = server.post(f"/users/{user}-c/import", export, field="file").json()["objects"]
    assert [one["text"] for one in imported] == [one["text"] for one in server.objects(user)]
    assert "arfarin" not in server.log.read_text() + server.http.get("/metrics").text


def test_any_photo_is_read_for_its_own_user_alone(server, user, video):
    route = f"/users/{user}/read"
    reading = server.post(route, query(5), field="file").json()
    assert reading == {"text": ["Hollin", "Warfarin", "5 mg tablets"], "codes": [], "advice": []}
    assert refusal(server.post(route, video, field="file")) == (422, "not_a_photo")
    stranger = bearer(server.token(f"{user}-other")["token"])
    assert refusal(server.post(route, query(5), field="file", headers=stranger)) == (403, "wrong_user")

"""Corrections without a box, examples that are set aside, and guided recording, on the shipped model."""

import json

import numpy as np
from PIL import Image
from websockets.sync.client import connect

from tests.service.kit import ask, encoded, refusal


def raised(server, user, picture):
    return {one["name"] for one in server.recognize(user, picture, 20)["candidates"] if one["present"]}


def test_this_is_x_is_placed_or_refused_and_deleting_undoes_it(default_server, user, data):
    server, route = default_server, f"/users/{user}/corrections"
    ids = {
        name: server.teach(user, name, *(data / "things/teach" / name).iterdir())["id"]
        for name in ("dog", "dog2", "teapot")
    }
    picture = min((data / "things/teach/dog").iterdir())
    assert refusal(server.post(route, picture, field="file", object_id=ids["teapot"])) == (422, "object_not_located")
    assert server.http.get(route).json()["corrections"] == [] and raised(server, user, picture) == {"dog"}
    made = server.post(route, picture, field="file", object_id=ids["dog2"]).json()
    assert made["box"] and raised(server, user, picture) == {"dog2"}
    server.http.delete(f"{route}/{made['id']}")
    assert raised(server, user, picture) == {"dog"}


def test_not_that_removes_one_name_and_holds_in_other_pictures(default_server, user, data):
    server, things = default_server, data / "things/teach"
    (teapot, _), ducks = sorted((things / "teapot").iterdir()), sorted((things / "duck-toy").iterdir())
    server.teach(user, "teapot", teapot)
    wrong = server.teach(user, "duck", *ducks)["id"]
    both = encoded(
        Image.fromarray(np.hstack([Image.open(one).resize((480, 480)) for one in (teapot, ducks[0])])), "JPEG"
    )
    assert raised(server, user, both) == {"teapot", "duck"}
    assert server.post(f"/users/{user}/corrections", both, field="file", wrong_id=wrong).status_code == 201
    assert raised(server, user, both) == {"teapot"}
    assert raised(server, user, encoded(Image.open(ducks[0]).rotate(10), "JPEG")) == set()


def test_the_user_overrules_the_service_and_an_export_keeps_that(default_server, user, data, video):
    server = default_server
    mug = server.teach(user, "mug", data / "media/samsung-slow-motion-sef.mp4", video)
    assert [(one["used"], one["kind"]) for one in mug["examples"]] == [(False, "video"), (True, "video")]
    for example in mug["examples"]:
        route = f"/users/{user}/objects/{mug['id']}/examples/{example['id']}"
        changed = server.http.patch(route, json={"used": not example["used"]}).json()
    assert [one["used"] for one in changed["examples"]] == [True, False]
    assert refusal(server.http.patch(route, json={"used": "maybe"})) == (422, "invalid_request")
    export = server.http.get(f"/users/{user}/export").content
    (imported,) = server.post(f"/users/{user}-b/import", export, field="file").json()["objects"]
    assert [one | {"id": ""} for one in imported["examples"]] == [one | {"id": ""} for one in changed["examples"]]


def test_the_guide_stream_says_where_the_thing_is(default_server, user, photos):
    with connect(f"{default_server.url.replace('http', 'ws')}/users/{user}/guide", proxy=None) as stream:
        stream.send(json.dumps({"type": "auth", "token": default_server.key}))
        assert json.loads(stream.recv(60)) == {"type": "ready"}
        good = ask(stream, photos["bear"][0])
        assert (good["type"], good["advice"], good["sides"], good["enough"]) == ("guidance", [], 1, False)
        assert 0.3 < good["box"]["x"] + good["box"]["width"] / 2 < 0.7
        assert ask(stream, b"not a picture")["type"] == "error"

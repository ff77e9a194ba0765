"""What release 0.2.0 wrote still opens whole."""

import json
import shutil

import pytest


@pytest.fixture(scope="module")
def released(data):
    return data.parent / "released/0.2.0"


def outline(objects):
    return [(one["name"], [(example["width"], example["height"]) for example in one["examples"]]) for one in objects]


def test_its_store_and_its_export_open_with_every_example_used(serve, released, tmp_path, data):
    shutil.copyfile(released / "whatsit.sqlite", tmp_path / "whatsit.sqlite")
    server, expected = serve("default", data_dir=tmp_path), json.loads((released / "objects.json").read_text())
    assert server.post("/users/new/import", released / "export.zip", field="file").status_code == 201
    for user in ("ann", "new"):
        objects = server.objects(user)
        assert outline(objects) == outline(expected["objects"])
        assert all(example["used"] for one in objects for example in one["examples"])
        assert len(server.http.get(f"/users/{user}/corrections").json()["corrections"]) == 1
        assert server.recognize(user, min((data / "things/teach/teapot").iterdir()))["object"] == "Théière 🫖"

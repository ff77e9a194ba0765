"""The Python client against the real server."""

import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from whatsit.service.client import Box, Client, ClientError


def test_it_imports_nothing_heavy():
    modules = "whatsit.service.client, whatsit.service.cli"
    check = f"import sys, {modules}; print(*{{'torch', 'numpy', 'cv2', 'fastapi', 'openvino'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, check=True).stdout.strip() == b""


def test_an_object_from_teaching_to_deletion(me, stills):
    steps = []
    cup = me.teach("cup", stills["cup"], progress=lambda *step: steps.append(step))
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1] > stills["cup"].stat().st_size
    assert me.objects() == [cup] == [me.get_object(cup.id)]
    assert Image.open(io.BytesIO(me.thumbnail(cup.id, cup.examples[0].id))).size == (640, 480)

    first, second = me.add_examples(cup.id, (stills["cup"].read_bytes(), Box(0.4, 0.3, 0.3, 0.5))).examples
    me.delete_example(cup.id, first.id)
    renamed = me.rename(cup.id, "כוס")
    assert (renamed.name, [example.id for example in renamed.examples]) == ("כוס", [second.id])

    me.delete_object(cup.id)
    with pytest.raises(ClientError) as caught:
        me.get_object(cup.id)
    assert caught.value.status == 404


def test_photos_and_videos_are_recognised(owner, stills, drawn):
    answer = owner.recognize(stills["box"], top=1)
    assert answer.object == "box" and [one.name for one in answer.present] == ["box"] and len(answer.candidates) == 1

    answers = list(owner.recognize_video(drawn / "videos/later/cup.mp4"))
    assert [answer.frame for answer in answers] == list(range(83))
    assert {answer.object for answer in answers} == {"cup"}
    with pytest.raises(ClientError, match="recognize_video"):
        owner.recognize(drawn / "videos/later/cup.mp4")


def test_the_stream_survives_a_bad_frame(owner, stills):
    box = next(one for one in owner.objects() if one.name == "box")
    with owner.stream(top=2) as stream:
        assert stream.recognize(stills["box"].read_bytes()).object == "box"
        with pytest.raises(ClientError) as caught:
            stream.recognize(b"not a picture")
        assert caught.value.status is None
        stream.reset()
        answer = stream.recognize(stills["cup"].read_bytes())
        assert (answer.frame, answer.object) == (2, "cup")
        stream.configure(top=1, find=box.id)
        assert box.id in [one.id for one in stream.recognize(stills["cup"].read_bytes()).candidates]


def test_corrections(me, stills):
    cup = me.teach("cup", stills["cup"])
    none, mine = me.correct(stills["cup"], None), me.correct(stills["box"], cup.id, box=Box(0.25, 0.25, 0.5, 0.5))
    assert me.corrections() == [none, mine] and (mine.object_id, mine.box) == (cup.id, Box(0.25, 0.25, 0.5, 0.5))
    assert Image.open(io.BytesIO(me.correction_thumbnail(none.id))).size == (640, 480)
    assert me.recognize(stills["cup"]).object is None
    me.delete_correction(none.id)
    assert me.recognize(stills["cup"]).object == "cup"


def test_a_token_works_until_it_is_revoked(server, client, me, stills):
    token = me.create_token(expires_in=3600, label="phone")
    assert token.token not in repr(token) and token.expires_at > token.created_at
    assert [(one.id, one.label) for one in me.tokens()] == [(token.id, "phone")]
    assert client.me().operator and me.id in [one.id for one in client.users()]
    assert b"<svg" in client.qr_code(token.token)

    with Client(server.url, token.token) as phone:
        assert phone.me().user == me.id
        with pytest.raises(ClientError) as caught, phone.user("another").stream():
            pass
        assert caught.value.code == "forbidden"
        with phone.user(me.id).stream() as stream, pytest.raises(ClientError) as caught:
            me.revoke_token(token.id)
            stream.receive()
        assert caught.value.code == "unauthorized"


def test_export_and_import(client, owner, me, stills, tmp_path):
    owner.export_to(tmp_path / "all.zip")
    with pytest.raises(ClientError):
        client.user("nobody").export_to(tmp_path / "all.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["all.zip"]
    assert {one.name for one in me.import_from(tmp_path / "all.zip")} == {"cup", "box"}
    assert me.recognize(stills["cup"]).object == "cup"
    me.delete()
    assert me.objects() == []


@pytest.mark.parametrize("object_id", ["..", ".", "", "../..", "?", "#"])
def test_an_odd_id_never_reaches_another_route(me, stills, object_id):
    me.teach("cup", stills["cup"])
    with pytest.raises(ClientError):
        me.delete_object(object_id)
    assert len(me.objects()) == 1


@given(st.text(st.sampled_from("aZé鍵🔑?#%&+.;=\\\"'{}"), min_size=1, max_size=8))
def test_any_user_id_arrives_as_it_is(server, client, text):
    token = client.user(f"id{text}").create_token().token
    assert server.http.get("/me", headers={"Authorization": f"Bearer {token}"}).json()["user"] == f"id{text}"


def test_failures_name_their_cause(server, me, drawn, tmp_path):
    with pytest.raises(ClientError, match=r"missing\.jpg"):
        me.teach("cup", tmp_path / "missing.jpg")
    with pytest.raises(ClientError, match=r"sound\.m4a") as caught:
        me.teach("cup", drawn / "sound.m4a")
    assert caught.value.code == "audio_only"
    with Client(server.url, "wrong") as stranger, pytest.raises(ClientError) as caught:
        assert stranger.ready()
        stranger.me()
    assert caught.value.status == 401

"""The live view, with the fake camera playing a video of a cup."""

import json
import re

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def owner(server, data):
    """A user whom no test changes."""
    for name in ("box", "cup"):
        server.teach("web-owner", name, data / f"videos/teach/{name}/0.mp4")
    return "web-owner"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


class Script:
    """Stands in for the stream, and answers every frame with the sought thing at `box`."""

    def __init__(self, box):
        self.box = box

    def __call__(self, page):
        page.route_web_socket(re.compile("/stream$"), self.connect)

    def connect(self, socket):
        def reply(message):
            if isinstance(message, bytes):
                found = {"id": self.find, "name": "cup", "confidence": 0.9, "present": bool(self.box), "box": self.box}
                socket.send(json.dumps({"type": "answer", "frame": 0, "candidates": [found], "advice": []}))
            elif (sent := json.loads(message))["type"] == "auth":
                socket.send('{"type": "ready"}')
            else:
                self.find = sent["find"]

        socket.on_message(reply)


def test_it_names_the_cup_once_and_releases_the_camera(visit, server, owner, hear, audit):
    page = visit(server, owner)
    press(page, "Start camera")
    hear(page, "cup")
    expect(page.locator("#candidates li").first).to_contain_text(re.compile(r"cup in view, \d+%"))
    audit(page)
    assert page.evaluate("heard") == ["Looking", "cup"]

    track = page.evaluate_handle("document.getElementById('look-video').srcObject.getTracks()[0]")
    page.get_by_role("link", name="Settings").click()
    expect(page).to_have_title("Settings – Whatsit")
    assert track.evaluate("track => track.readyState") == "ended"


def test_find_mode_draws_speaks_and_beeps(visit, server, owner, hear, audit):
    script = Script({"x": 0.05, "y": 0.7, "width": 0.2, "height": 0.25})
    page = visit(server, owner, phone=True, prepare=script, color_scheme="dark")
    page.get_by_role("link", name="My things").click()
    press(page, "Find cup")
    hear(page, "cup, left, low")
    expect(page.locator("#look-boxes .box")).to_have_text("cup 90%")
    video, outline = (page.locator(selector).bounding_box() for selector in ("#look-video", "#look-boxes .box"))
    assert (outline["x"] - video["x"]) / video["width"] == pytest.approx(0.05, abs=0.01)
    assert (outline["y"] - video["y"]) / video["height"] == pytest.approx(0.7, abs=0.01)
    assert video["width"] / video["height"] == pytest.approx(4 / 3, abs=0.01)
    audit(page)

    script.box = {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.2}
    hear(page, "cup, centre")
    beeps = page.evaluate("beeps")
    assert beeps[0] < 600 and beeps[-1] == pytest.approx(880)

    script.box = None
    heard = hear(page, "cup, not in view")
    assert heard == ["Looking for cup", "cup, left, low", "cup, centre", "cup, not in view"]
    expect(page.locator("#look-boxes .box")).to_have_count(0)
    count = page.evaluate("beeps.length")
    page.wait_for_timeout(500)
    assert page.evaluate("beeps.length") == count


def test_a_camera_that_faces_the_user_is_mirrored(visit, server, owner, hear):
    page = visit(server, owner, prepare=Script({"x": 0.05, "y": 0.4, "width": 0.2, "height": 0.2}))
    page.evaluate("() => { MediaStreamTrack.prototype.getSettings = () => ({ facingMode: 'user' }); }")
    page.get_by_label("Look for").select_option(label="cup")
    press(page, "Start camera")
    assert "cup, left" not in hear(page, "cup, right")


def test_speech_uses_one_local_voice_or_the_screen_reader(visit, server, owner, hear):
    page = visit(server, owner)
    page.evaluate("""() => {
        window.voices = [{ name: "cloud", lang: "en-US", default: true }, { name: "own", lang: "en", localService: 1 }];
        window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
        window.uttered = [];
        speechSynthesis.speak = ({ text, voice }) => uttered.push([voice.name, text]);
    }""")
    press(page, "Say again")
    assert page.evaluate("[uttered, heard]") == [[["own", "The camera is off"]], []]

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Speak with this device's voice").uncheck()
    page.get_by_role("link", name="Look").click()
    press(page, "Say again")
    hear(page, "The camera is off")
    assert page.evaluate("uttered.length") == 1


def test_a_denied_camera_is_explained(visit, server, owner, audit):
    page = visit(server, owner, camera=False)
    press(page, "Start camera")
    expect(page.get_by_role("alert")).to_contain_text("Allow it in the browser's site settings")
    expect(page.get_by_role("button", name="Start camera")).to_be_focused()
    audit(page)


def test_plain_http_is_explained(visit, server, owner):
    page = visit(server, owner)
    page.evaluate("delete Navigator.prototype.mediaDevices")  # As on any address that isn't https or localhost.
    press(page, "Start camera")
    expect(page.get_by_role("alert")).to_contain_text("Open Whatsit at an https address")


def test_it_carries_on_after_the_server_is_killed(visit, serve, user, data, hear):
    server = serve(checkpoint="baseline")
    server.teach(user, "cup", data / "videos/teach/cup/0.mp4")
    page = visit(server, user)
    press(page, "Start camera")
    hear(page, "cup")
    server.kill()
    hear(page, "Connection lost. Reconnecting")
    expect(page.locator("#candidates li")).to_have_count(0)
    server.start()
    expect(page.locator("#caption")).to_have_text("cup")
    assert page.evaluate("heard") == ["Looking", "cup", "Connection lost. Reconnecting", "cup"]


def test_it_follows_what_another_device_teaches_and_deletes(visit, server, user, data, hear):
    page = visit(server, user)
    press(page, "Start camera")
    hear(page, "Nothing of yours in view")
    cup = server.teach(user, "cup", data / "videos/teach/cup/0.mp4")
    page.get_by_label("Look for").select_option(label="cup")
    hear(page, "cup, in view")
    server.http.delete(f"/users/{user}/objects/{cup['id']}")
    hear(page, "cup was deleted")


def test_one_button_corrects_the_live_answer(visit, server, user, data, photos, hear, audit):
    server.teach(user, "cup", data / "videos/teach/cup/0.mp4")
    server.teach(user, "flask", *photos[0])
    page = visit(server, user)
    press(page, "Start camera")
    hear(page, "cup")
    press(page, "That's wrong")
    expect(page.get_by_role("dialog")).to_contain_text("Whatsit saw: cup, in view.")
    audit(page)
    page.get_by_label("This is").select_option(label="flask")
    press(page, "Save the correction")
    hear(page, "flask")
    expect(page.get_by_role("button", name="That's wrong")).to_be_focused()


def test_a_photo_is_checked_corrected_and_the_correction_removed(visit, server, user, photos, hear, audit):
    server.teach(user, "bag", *photos[0])
    page = visit(server, user)
    page.get_by_label("Check a photo").set_input_files(photos[0][0])
    hear(page, "bag, in view")
    press(page, "That's wrong")
    page.get_by_label("This is").select_option(label="Not bag")
    press(page, "Save the correction")
    hear(page, "Nothing of yours in view")

    page.get_by_role("link", name="My things").click()
    expect(page.locator("#corrections li")).to_contain_text("This is none of my things")
    audit(page)
    press(page, "Delete correction 1")
    press(page, "Delete")
    expect(page.get_by_role("status")).to_have_text("Correction deleted.")
    assert server.http.get(f"/users/{user}/corrections").json()["corrections"] == []

"""The live view, with the fake camera playing a video of a cup."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.web.kit import DELAYS, Script, go, hold, press, wait_for


@pytest.fixture(scope="module")
def owner(server, drawn):
    """A user whom no test changes."""
    for name in ("box", "cup"):
        server.teach("web-owner", name, drawn / f"videos/teach/{name}/0.mp4")
    return "web-owner"


def test_it_names_the_cup_once_and_releases_the_camera(visit, server, owner, hear, audit):
    page = visit(server, owner)
    press(page, "Start camera")
    hear(page, "cup")
    expect(page.locator("#candidates li").first).to_contain_text(re.compile(r"cup in view, \d+%"))
    audit(page)
    first, *names = hear(page, "cup")
    stalls = sum(one.startswith(DELAYS) for one in page.evaluate("heard"))  # After each, it says what is in view.
    assert first == "Looking" and set(names) == {"cup"} and len(names) <= 1 + stalls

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


def test_a_denied_camera_is_explained(visit, server, owner, hear, audit):
    page = visit(server, owner, camera=False)
    press(page, "Start camera")
    expect(page.get_by_role("alert")).to_contain_text("Allow it in the browser's site settings")
    hear(page, page.get_by_role("alert").inner_text())
    expect(page.get_by_role("button", name="Start camera")).to_be_focused()
    audit(page)


def test_plain_http_is_explained(visit, server, owner):
    page = visit(server, owner)
    page.evaluate("delete Navigator.prototype.mediaDevices")  # As on any address that isn't https or localhost.
    press(page, "Start camera")
    expect(page.get_by_role("alert")).to_contain_text("Open Whatsit at an https address")


def test_it_carries_on_after_the_server_is_killed(visit, serve, user, drawn, hear):
    server = serve(checkpoint="baseline")
    server.teach(user, "cup", drawn / "videos/teach/cup/0.mp4")
    page = visit(server, user)
    press(page, "Start camera")
    hear(page, "cup")
    server.kill()
    hear(page, "Connection lost. Reconnecting")
    expect(page.locator("#candidates li")).to_have_count(0)
    server.start()
    expect(page.locator("#caption")).to_have_text("cup")
    assert hear(page, "cup")[:3] == ["Looking", "cup", "Connection lost. Reconnecting"]


def test_it_follows_what_another_device_teaches_and_deletes(visit, server, user, drawn, hear):
    page = visit(server, user)
    press(page, "Start camera")
    hear(page, "Nothing of yours in view")
    cup = server.teach(user, "cup", drawn / "videos/teach/cup/0.mp4")
    page.get_by_label("Look for").select_option(label="cup")
    hear(page, "cup, in view")
    server.http.delete(f"/users/{user}/objects/{cup['id']}")
    hear(page, "cup was deleted")


def test_one_button_corrects_the_live_answer(visit, server, user, drawn, photos, hear, audit):
    server.teach(user, "cup", drawn / "videos/teach/cup/0.mp4")
    server.teach(user, "flask", *photos[0])
    page = visit(server, user)
    press(page, "Start camera")
    hear(page, "cup")
    press(page, "That's wrong")
    expect(page.get_by_role("dialog")).to_contain_text("The answer was: cup, in view.")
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


def test_the_newest_photo_wins_and_none_is_spoken_on_another_view(visit, server, user, photos, hear):
    bag = server.teach(user, "bag", *photos[0])
    server.teach(user, "toy", *photos[1])
    page = visit(server, user)
    held = hold(page, "**/recognize?*")
    page.get_by_label("Check a photo").set_input_files(photos[0][0])
    page.get_by_label("Check a photo").set_input_files(photos[1][0])
    wait_for(page, lambda: len(held) == 2)
    for route in held:
        route.continue_()
    assert "bag, in view" not in hear(page, "toy, in view")

    page.get_by_label("Look for").select_option(label="bag")
    wait_for(page, lambda: len(held) == 3)
    assert f"find={bag['id']}" in held[2].request.url
    go(page, "Settings")
    held[2].continue_()
    page.wait_for_timeout(1000)
    assert hear(page, "toy, in view")[-1] == "Checking the photo"


def test_a_video_in_place_of_a_photo_is_refused_aloud(visit, server, owner, drawn, hear):
    page = visit(server, owner)
    video = (drawn / "videos/teach/cup/0.mp4").read_bytes()
    page.get_by_label("Check a photo").set_input_files({"name": "a.gif", "mimeType": "image/gif", "buffer": video})
    hear(page, "That is a video. Choose a photo.")
    expect(page.locator("#caption")).to_have_text("The camera is off")


def test_the_caption_lets_go_of_a_thing_that_has_left_and_a_guess_sounds_like_one(visit, server, owner, hear):
    script = Script({"x": 0.05, "y": 0.4, "width": 0.2, "height": 0.2}, confidence=0.55)
    script.others = [{"id": "k", "name": "keys", "confidence": 0.95, "present": True, "box": script.box}]
    page = visit(server, owner, prepare=script)
    press(page, "Start camera")
    hear(page, "probably cup, keys")
    script.box = None
    expect(page.locator("#caption")).to_have_text("keys")


def test_a_silent_server_is_announced_and_its_last_answer_is_not_repeated(visit, server, owner, hear):
    script = Script({"x": 0.05, "y": 0.4, "width": 0.2, "height": 0.2})
    page = visit(server, owner, prepare=script)
    press(page, "Start camera")
    hear(page, "cup")
    script.silent = True
    hear(page, "The server is not answering")
    page.evaluate("heard.length = 0")
    press(page, "Say again")
    assert "cup" not in str(hear(page, "The server is not answering"))
    expect(page.locator("#look-boxes .box")).to_have_count(0)


def test_a_named_room_is_remembered_told_and_forgotten(visit, server, user, drawn, hear, audit):
    server.teach(user, "cup", drawn / "videos/teach/cup/0.mp4")
    page = visit(server, user)
    page.get_by_label("Which room is this?").fill("<b>kitchen")
    press(page, "Start camera")
    hear(page, "cup")
    go(page, "My things")
    expect(page.locator("#things")).to_contain_text("last seen in the <b>kitchen, just now")
    audit(page)
    page.clock.set_fixed_time(time.time() + 20 * 60)
    press(page, "Find cup")
    hear(page, "Looking for cup, last seen in the <b>kitchen, 20 minutes ago")
    go(page, "Settings")
    press(page, "Forget where things were last seen")
    hear(page, "Whatsit has forgotten where it saw your things.")
    assert server.objects(user)[0]["last_seen"] is None

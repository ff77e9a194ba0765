"""Teaching from the camera and from files, and managing what was taught."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.web.kit import press, teaching

MARKUP = '<img src=x onerror=alert(1)> "מפתחות" & 鍵'


def things(server, user):
    return {one["name"]: one for one in server.objects(user)}


def tab_to(page, name):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("(document.activeElement.labels?.[0] ?? document.activeElement).innerText").strip() == name:
            return
    pytest.fail(f"The Tab key never reaches {name!r}")


def test_record_teach_and_find_by_keyboard_alone(visit, server, user, hear, audit):
    page = visit(server, user)
    tab_to(page, "Teach")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Teach", exact=True)).to_be_focused()
    expect(page.get_by_label("What do you call it?")).to_be_visible()
    tab_to(page, "What do you call it?")
    page.keyboard.type("my cup")
    tab_to(page, "Record with the camera")
    page.keyboard.press("Enter")
    hear(page, "Good, now another side")
    audit(page)
    expect(page.get_by_role("button", name="Teach", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Learnt my cup")).to_be_focused()
    audit(page)
    (example,) = things(server, user)["my cup"]["examples"]
    assert (example["width"], example["height"]) == (640, 480)

    tab_to(page, "Let's try it")
    page.keyboard.press("Enter")
    hear(page, "That worked. my cup, in view")
    expect(page.get_by_role("button", name="Stop camera")).to_be_focused()


def test_a_dropped_file_and_folder_join_a_known_thing(visit, server, user, photos, tmp_path):
    server.teach(user, "Bag", photos[0][0])
    (tmp_path / "deeper").mkdir()
    shutil.copy(photos[0][1], tmp_path / "deeper/inside.jpg")
    for stray in (".DS_Store", "._inside.jpg", "notes.txt"):
        (tmp_path / stray).write_text("not a picture")
    page = visit(server, user)
    dragged = {"items": [], "files": [str(photos[0][1]), str(tmp_path)], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": dragged})
    expect(page.locator("#takes span")).to_have_text([photos[0][1].name, "inside.jpg"])
    page.get_by_label("What do you call it?").fill(" bag")
    press(page, "Add to Bag")
    expect(page.get_by_role("heading", name="Learnt Bag")).to_be_visible()
    assert len(things(server, user)["Bag"]["examples"]) == 3


def test_a_box_dragged_on_a_photo_is_sent_with_it(visit, server, user, photos, audit):
    page = teaching(visit, server, user, "bag", photos[0])
    press(page, f"Mark the thing in {photos[0][1].name}")
    picture = page.get_by_role("img", name="Drag over it")
    picture.evaluate("image => image.decode()")
    area = picture.bounding_box()
    page.mouse.move(area["x"] + 0.8 * area["width"], area["y"] + 0.9 * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + 0.2 * area["width"], area["y"] + 0.3 * area["height"])
    page.mouse.up()
    page.get_by_text("Mark it with sliders").click()
    page.get_by_label("Left edge").press("ArrowRight")
    audit(page)
    press(page, "Done")
    page.evaluate("""() => {
        const send = XMLHttpRequest.prototype.send;
        XMLHttpRequest.prototype.send = function (body) {
            window.boxes ??= body?.getAll("box");
            send.call(this, body);
        };
    }""")
    press(page, "Teach")
    expect(page.get_by_role("heading", name="Learnt bag")).to_be_visible()
    first, second = map(json.loads, page.evaluate("boxes"))
    assert first is None
    assert second == pytest.approx({"x": 0.21, "y": 0.3, "width": 0.59, "height": 0.6}, abs=0.011)


def test_advice_and_regions_are_shown_and_read_out(visit, server, user, photos, hear, audit):
    def advise(route):
        (thing,) = server.objects(user)
        thing |= {"enough": False, "advice": [{"code": "easily_confused", "message": "Easily confused with <b>."}]}
        thing["examples"][0]["advice"] = [{"code": "too_dark", "message": "It is too dark."}]
        thing["examples"][0]["box"] = {"x": 0.25, "y": 0.1, "width": 0.5, "height": 0.5}
        route.fulfill(json=thing)

    server.teach(user, "bag", photos[0][0])
    page = teaching(visit, server, user, "bag", photos[0][1], phone=True)
    page.route("**/examples", advise)
    press(page, "Add to bag")
    hear(page, "Learnt bag. Needs more examples. Easily confused with <b>. It is too dark.")
    expect(page.locator("#taught .advice li")).to_have_text(["Easily confused with <b>.", "It is too dark."])
    image, region = (page.locator(f"#taught {part}").bounding_box() for part in ("img", ".box"))
    assert (region["x"] - image["x"]) / image["width"] == pytest.approx(0.25, abs=0.02)
    audit(page)


def test_rename_and_delete_keep_text_as_text_and_the_focus_in_place(visit, server, user, photos, audit):
    server.teach(user, "bag", *photos[0])
    server.teach(user, "toy", *photos[1])
    page = visit(server, user, phone=True, color_scheme="dark")
    page.get_by_role("link", name="My things").click()
    expect(page.get_by_role("img", name="example 1 of bag")).not_to_have_js_property("naturalWidth", 0)

    press(page, "Rename bag")
    page.get_by_label("New name").fill("TOY")
    press(page, "Rename")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(re.compile("toy", re.I))
    audit(page)
    page.get_by_label("New name").fill(MARKUP)
    press(page, "Rename")
    expect(page.get_by_role("heading", name=MARKUP)).to_be_focused()
    audit(page)

    kept = things(server, user)[MARKUP]["examples"][1]["id"]
    press(page, f"Delete example 1 of {MARKUP}")
    press(page, "Delete")
    expect(page.get_by_role("status")).to_have_text("Example deleted.")
    assert [example["id"] for example in things(server, user)[MARKUP]["examples"]] == [kept]

    press(page, "Delete toy")
    page.keyboard.press("Enter")  # The focus starts on Cancel.
    expect(page.get_by_role("button", name="Delete toy", exact=True)).to_be_focused()
    assert "toy" in things(server, user)
    press(page, "Delete toy")
    press(page, "Delete")
    expect(page.get_by_role("heading", name="My things")).to_be_focused()
    assert list(things(server, user)) == [MARKUP]


def test_a_miss_is_said_and_can_be_used_or_discarded(visit, default_server, user, data, audit):
    page = teaching(visit, default_server, user, "mug", data / "media/samsung-slow-motion-sef.mp4", phone=True)
    press(page, "Teach")
    expect(page.get_by_role("heading", name="Learnt nothing new of mug")).to_be_focused()
    expect(page.locator("#announcer")).to_contain_text(re.compile("Not learnt. .*No object stands out"))
    expect(page.locator("#taught .examples")).to_contain_text(re.compile(r"Video, .*\d:\d\d.* Not used\."))
    audit(page)
    press(page, "Use example 1 of mug")
    expect(page.locator("#taught .examples")).to_contain_text("The thing is")
    press(page, "Discard example 1 of mug")
    expect(page.get_by_role("button", name="Record with the camera")).to_be_focused()
    assert default_server.objects(user) == []


def test_recording_is_guided_and_counts_only_good_time(visit, server, user, hear):
    said = {"box": None, "advice": [{"code": "nothing_in_view"}], "sides": 0, "enough": False}

    def guide(socket):
        def reply(message):
            if isinstance(message, bytes):
                socket.send(json.dumps({"type": "guidance", "frame": 0, **said}))
            elif json.loads(message)["type"] == "auth":
                socket.send('{"type": "ready"}')

        socket.on_message(reply)

    page = visit(server, user, prepare=lambda page: page.route_web_socket(re.compile("/guide$"), guide))
    page.get_by_role("link", name="Teach", exact=True).click()
    press(page, "Record with the camera")
    hear(page, "Nothing in view")
    said |= {"box": {"x": 0, "y": 0.4, "width": 0.1, "height": 0.1}, "advice": [{"code": "too_far"}]}
    hear(page, "Left")
    said["box"]["x"] = 0.45
    hear(page, "Closer")
    assert page.locator("#record-progress").evaluate("bar => bar.value") == 0
    said |= {"advice": [], "sides": 1}
    hear(page, "Good, now another side")
    said |= {"sides": 4, "enough": True}
    hear(page, "That's enough")
    expect(page.locator("#takes span")).to_have_text(["Recording 1"])

"""Writes whose reply is lost or slow, and the drafts that they are made from."""

import re

from playwright.sync_api import expect

from tests.web.kit import LOSE_NEXT_REPLY, counts, go, hold, press, teaching, wait_for

UNSURE = re.compile("It may have worked")


def test_a_lost_reply_teaches_once_whatever_happens_before_the_retry(visit, server, user, photos, audit):
    page = teaching(visit, server, user, "bag", photos[0][0])
    page.evaluate(LOSE_NEXT_REPLY)
    press(page, "Teach")
    expect(page.get_by_role("alert")).to_contain_text(UNSURE)
    assert counts(server, user) == {"bag": 1}
    page.get_by_label("Choose or drop").set_input_files(photos[0][1])
    go(page, "My things")
    page.go_back()
    page.reload()
    expect(page.locator("#takes span")).to_contain_text(["not confirmed", photos[0][1].name])
    audit(page)
    page.locator("#teach-submit").click()
    expect(page.locator("#taught .examples > li")).to_have_count(2)
    assert counts(server, user) == {"bag": 2}
    page.reload()
    expect(page.get_by_label("What do you call it?")).to_be_visible()
    expect(page.locator("#takes li")).to_have_count(0)


def test_an_upload_that_is_never_answered_can_be_left_and_is_kept(visit, server, user, photos):
    page = teaching(visit, server, user, "bag", photos[0][0])
    page.clock.install()
    held = hold(page, "**/objects")
    press(page, "Teach")
    wait_for(page, lambda: held)
    expect(page.get_by_role("button", name="Remove")).to_have_count(0)
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_have_text("Cancelled. Nothing was changed.")
    expect(page.locator("#takes span")).to_have_text([photos[0][0].name])
    press(page, "Teach")
    wait_for(page, lambda: len(held) == 2)
    page.clock.fast_forward(200_000)
    expect(page.get_by_role("alert")).to_contain_text(UNSURE)
    assert len({route.request.headers["idempotency-key"] for route in held}) == 1


def test_a_refused_file_is_flagged_and_left_out(visit, server, user, drawn, photos, hear):
    page = teaching(visit, server, user, "bag", [photos[0][0], drawn / "sound.m4a"])
    press(page, "Teach")
    hear(page, "sound.m4a: It holds only audio. Choose a video or a photo. It is left out from now on.")
    expect(page.locator("#takes .refused")).to_contain_text("sound.m4a")
    press(page, "Teach")
    expect(page.get_by_role("heading", name="Learnt bag")).to_be_visible()
    assert counts(server, user) == {"bag": 1}


def test_a_draft_stays_with_its_own_thing(visit, server, user, photos):
    server.teach(user, "clock", photos[0][0])
    page = visit(server, user)
    name = page.get_by_label("What do you call it?")
    go(page, "My things")
    press(page, "Add examples of clock")
    expect(name).to_have_value("clock")
    name.fill("duck")
    page.get_by_label("Choose or drop").set_input_files(photos[1])
    go(page, "My things")
    page.go_back()
    expect(page.get_by_role("button", name="Teach", exact=True)).to_be_visible()
    expect(name).to_have_value("duck")

    go(page, "My things")
    press(page, "Add examples of clock")
    expect(name).to_have_value("clock")
    expect(page.locator("#takes li")).to_have_count(0)
    press(page, "Continue with duck")
    press(page, "Teach")
    expect(page.get_by_role("heading", name="Learnt duck")).to_be_visible()
    assert counts(server, user) == {"clock": 1, "duck": 2}


def test_two_tabs_teach_one_draft_once(visit, server, user, photos):
    page = teaching(visit, server, user, "bag", photos[0])
    other = page.context.new_page()
    other.goto(f"{server.url}/#teach")
    expect(other.locator("#takes li")).to_have_count(2)
    press(page, "Teach")
    expect(page.get_by_role("heading", name="Learnt bag")).to_be_visible()
    expect(other.locator("#takes li")).to_have_count(0)


def test_a_retried_correction_import_and_deletion_each_count_once(visit, server, user, photos, hear):
    server.teach(user, "bag", *photos[0])
    server.teach(f"{user}-2", "toy", *photos[1])
    export = {
        "name": "e.zip",
        "mimeType": "application/zip",
        "buffer": server.http.get(f"/users/{user}-2/export").content,
    }
    page = visit(server, user)

    def twice(act, outcome):
        page.evaluate(LOSE_NEXT_REPLY)
        act()
        expect(page.get_by_role("alert").last).to_contain_text(UNSURE)
        act()
        hear(page, outcome)

    page.get_by_label("Check a photo").set_input_files(photos[0][0])
    hear(page, "bag, in view")
    press(page, "That's wrong")
    page.get_by_label("This is").select_option(label="Not bag")
    twice(lambda: press(page, "Save the correction"), "Correction saved.")
    assert len(server.http.get(f"/users/{user}/corrections").json()["corrections"]) == 1

    go(page, "Settings")
    twice(lambda: page.get_by_label("Import", exact=True).set_input_files(export), "Imported: toy.")
    go(page, "My things")
    press(page, "Delete bag")
    twice(lambda: press(page, "Delete"), "Deleted bag.")
    assert counts(server, user) == {"toy": 2}


def test_a_slow_deletion_has_no_false_cancel_and_its_outcome_is_told_anywhere(visit, server, user, photos, hear):
    server.teach(user, "bag", photos[0][0])
    page = visit(server, user)
    held = hold(page, "**/objects/*")
    go(page, "My things")
    press(page, "Delete bag")
    press(page, "Delete")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    hear(page, "Still working.")
    expect(page.get_by_role("dialog").locator("#announcer")).to_have_count(1)
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()
    hear(page, "Deleted bag.")

"""Signing in and out, links for phones, export and import, and deleting a user."""

import re
from urllib.parse import parse_qs, urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.web.kit import go, press, teaching, wait_for


def names(server, user):
    return [one["name"] for one in server.objects(user)]


@pytest.mark.parametrize(("phone", "scheme"), [(True, "light"), (False, "dark")])
def test_sign_in_by_form_and_every_empty_view_is_accessible(visit, server, user, audit, phone, scheme):
    page = visit(server, signed_in=False, phone=phone, color_scheme=scheme)
    page.get_by_label("Code, link, token or key").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    audit(page)
    page.get_by_label("Code, link, token or key").fill(f" {server.url}/#token={server.key}&user={user} ")
    press(page, "Sign in")
    expect(page.get_by_role("link", name="Teach it the first one")).to_be_visible()
    for view in ("Look", "Teach", "My things", "Settings"):
        go(page, view)
        audit(page)


def test_a_link_signs_in_until_signing_out_and_leaves_the_address(visit, server):
    user = "Zoë & #1?%"
    page = visit(server, user)
    assert page.url == f"{server.url}/"
    page.reload()
    expect(page.locator("#who-name")).to_have_text(user)
    go(page, "Settings")
    press(page, "Sign out on this device")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert server.key not in page.evaluate("JSON.stringify(localStorage)")


def test_a_code_signs_a_phone_in_which_can_add_another_and_sign_it_out(visit, server, user, photos, hear, audit):
    server.teach(user, "bag", *photos[0])
    laptop = visit(server, user)
    go(laptop, "Settings")
    press(laptop, "Make a code")
    hear(laptop, "This link works on this computer only. A phone needs an https address.")
    expect(laptop.locator("#shared-words")).to_contain_text(user)
    audit(laptop)
    code = cv2.imdecode(np.frombuffer(laptop.locator("#shared-code").screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    link = cv2.QRCodeDetectorAruco().detectAndDecode(code)[0]
    assert link == laptop.get_by_label("Sign-in link", exact=True).input_value()
    assert parse_qs(urlsplit(link).fragment)["user"] == [user] and server.key not in link

    phone = visit(server, signed_in=False, phone=True)
    phone.goto(link)
    hear(phone, f"Signed in as {user}.")
    go(phone, "Settings")
    expect(phone.get_by_role("heading", name="Users")).to_be_hidden()
    phone.get_by_label("Name of the device").fill("the old phone")
    phone.get_by_label("Signed in for").select_option(label="A day, as a guest")
    press(phone, "Make a code")
    expect(phone.locator("#shared-words")).to_contain_text(user)

    old = visit(server, signed_in=False, phone=True)
    old.get_by_label("Code, link").fill(
        re.search(r"(\d{4}-){2}\d{4}", phone.inner_text("#shared-words"))[0].replace("-", " ")
    )
    press(old, "Sign in")
    go(old, "Settings")
    expect(old.get_by_role("button", name="Delete all")).to_be_hidden()
    expect(old.get_by_role("heading", level=2)).to_have_text(["Language", "Sound", "Your data"])
    go(old, "Look")
    press(old, "Start camera")
    hear(old, "bag")

    phone.reload()
    expect(phone.locator("#tokens li")).to_contain_text(["This is the one in use", "A guest until"])
    phone.get_by_role("button", name="Sign out the old phone").click()
    press(phone, "Sign out")
    hear(old, "This sign-in is not valid any more. Ask for a new code or link.")
    expect(old.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert old.evaluate("document.getElementById('look-video').srcObject") is None


def test_a_code_is_refused_for_an_address_that_is_none_and_for_a_user_who_was_only_typed(visit, server, user, hear):
    page = visit(server, user)
    go(page, "Settings")
    page.get_by_label("Address that").fill("whatsit.example:8000")
    press(page, "Make a code")
    hear(page, "The address must start with https://.")
    page.get_by_label("Address that").fill("http://192.168.1.9:8000")
    page.get_by_role("combobox", name="User").fill("ann")
    press(page, "Make a code")
    hear(page, f"The code would be for {user}. To make one for ann, press Switch user first.")
    page.get_by_role("combobox", name="User").fill(user)
    press(page, "Make a code")
    hear(page, "A phone can't use its camera at this address. It needs an https address.")


def test_tabs_agree_on_who_is_signed_in_and_an_old_token_erases_no_new_one(visit, server, user):
    old, new = server.token(user), server.token(f"{user}-2")
    page = visit(server, token=old["token"])
    other = page.context.new_page()
    held = []
    other.route("**/objects", lambda route: held.append(route), times=1)
    other.goto(server.url)
    wait_for(other, lambda: held)
    server.http.delete(f"/users/{user}/tokens/{old['id']}")
    page.goto(f"{server.url}/#token={new['token']}")
    expect(other.locator("#who-name")).to_have_text(f"{user}-2")
    held[0].continue_()
    go(other, "Settings")
    expect(other.get_by_role("heading", name=f"Sign in a phone as {user}-2")).to_be_visible()
    press(other, "Sign out on this device")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_a_link_outlasts_a_bad_connection(visit, server, user):
    page = visit(server, user, prepare=lambda page: page.route("**/me", lambda route: route.abort(), times=2))
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    page.reload()
    press(page, "Try the link again")
    expect(page.locator("#who-name")).to_have_text(user)


def test_nothing_of_one_user_is_shown_to_the_next(visit, server, user, photos):
    server.teach(user, "private bag", photos[0][0])
    page = teaching(visit, server, user, "private toy", photos[1])
    go(page, "Look")
    expect(page.locator("#target")).to_contain_text("private bag")
    go(page, "Settings")
    press(page, "Make a code")
    expect(page.locator("#shared-words")).to_contain_text(user)
    page.get_by_role("combobox", name="User").fill("the-next")
    press(page, "Switch user")
    expect(page.locator("#who-name")).to_have_text("the-next")
    for view in ("Look", "My things", "Teach"):
        go(page, view)
    expect(page.get_by_label("What do you call it?")).to_be_visible()
    expect(page.get_by_label("What do you call it?")).to_have_value("")
    shown = page.evaluate("() => { document.getElementById('announcer').remove(); return document.body.textContent; }")
    assert "private" not in shown and user not in shown


def test_export_delete_switch_user_and_import(visit, server, user, photos, tmp_path):
    server.teach(user, "bag", *photos[0])
    page = visit(server, user)
    go(page, "Settings")
    with page.expect_download() as download:
        press(page, "Export")
    download.value.save_as(tmp_path / "export.zip")

    press(page, "Delete all of this user's data")
    press(page, "Delete everything")
    expect(page.get_by_role("status")).to_have_text("Everything was deleted.")
    assert names(server, user) == []

    page.get_by_role("combobox", name="User").fill(f"{user}-2")
    press(page, "Switch user")
    expect(page.locator("#who-name")).to_have_text(f"{user}-2")
    page.get_by_label("Import", exact=True).set_input_files(tmp_path / "export.zip")
    expect(page.get_by_role("status")).to_contain_text("Imported")
    assert names(server, f"{user}-2") == ["bag"]
    page.get_by_label("Import", exact=True).set_input_files(tmp_path / "export.zip")
    expect(page.get_by_role("dialog")).to_contain_text("these names: bag.")
    page.get_by_label("Keep both").check()
    page.get_by_role("dialog").get_by_role("button", name="Import").click()
    expect(page.get_by_role("status")).to_have_text("Imported: bag 2.")

    press(page, "Export chosen things")
    page.get_by_label("bag 2").check()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Export").click()
    passed_on = server.post(f"/users/{user}/import", download.value.path().read_bytes(), field="file").json()
    assert [one["name"] for one in passed_on["objects"]] == ["bag 2"]

"""Signing in and out, links for phones, export and import, and deleting a user."""

from urllib.parse import parse_qs, urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def names(server, user):
    return [one["name"] for one in server.objects(user)]


@pytest.mark.parametrize(("phone", "scheme"), [(True, "light"), (False, "dark")])
def test_sign_in_by_form_and_every_empty_view_is_accessible(visit, server, user, audit, phone, scheme):
    page = visit(server, signed_in=False, phone=phone, color_scheme=scheme)
    page.get_by_label("Link, token or key").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    audit(page)
    page.get_by_label("Link, token or key").fill(f" {server.url}/#token={server.key}&user={user} ")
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


def test_a_qr_code_signs_a_phone_in_as_one_user_until_it_is_revoked(visit, server, user, photos, hear, audit):
    server.teach(user, "bag", *photos[0])
    laptop = visit(server, user)
    go(laptop, "Settings")
    laptop.get_by_label("Name of the device").fill("the old phone")
    laptop.get_by_label("Valid for").select_option(label="A day")
    press(laptop, "Make a link and QR code")
    expect(laptop.locator("#tokens li")).to_contain_text("valid until")
    audit(laptop)
    code = cv2.imdecode(np.frombuffer(laptop.locator("#shared-code").screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    link = cv2.QRCodeDetectorAruco().detectAndDecode(code)[0]
    assert link == laptop.get_by_label("Sign-in link").input_value()
    assert link.startswith(f"{server.url}/#token=") and server.key not in link

    phone = visit(server, "somebody-else", parse_qs(urlsplit(link).fragment)["token"][0], phone=True)
    expect(phone.locator("#who-name")).to_have_text(user)
    go(phone, "Settings")
    expect(phone.get_by_role("heading", level=2)).to_have_text(["Sound", "Your data"])
    go(phone, "Look")
    press(phone, "Start camera")
    hear(phone, "bag")

    press(laptop, "Revoke link for the old phone")
    press(laptop, "Revoke")
    expect(phone.get_by_role("heading", level=1)).to_have_text("Sign in")
    expect(phone.get_by_role("alert")).to_contain_text("not valid")
    assert phone.evaluate("document.getElementById('look-video').srcObject") is None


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
    expect(page.get_by_role("alert")).to_contain_text("bag")

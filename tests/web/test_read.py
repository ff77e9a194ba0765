"""Labels on the page."""

from playwright.sync_api import expect

from tests.packs import pack, photo
from whatsit.model.media import jpeg

MARKUP = "<b>Tea</b>"


def upload(seed):
    picture = photo(pack(MARKUP, "40 bags"), span=0.7, seed=seed)[0]
    return {"name": f"{seed}.jpg", "mimeType": "image/jpeg", "buffer": jpeg.encode(picture)}


def test_it_reads_an_untaught_label_as_text(visit, server, user, hear, audit):
    page = visit(server, user)
    page.get_by_role("button", name="Read it to me").click()
    hear(page, "Start the camera, or check a photo, and press Read it to me again")
    page.locator("#look-file").set_input_files(upload(0))
    hear(page, "Nothing of yours in view")
    page.get_by_role("button", name="Read it to me").click()
    hear(page, f"Hollin. {MARKUP}. 40 bags")
    expect(page.locator("#caption")).to_contain_text(MARKUP)
    audit(page)


def test_it_reads_the_cameras_view_and_then_guides_again(visit, server, user, hear):
    page = visit(server, user)
    page.route("**/read", lambda route: route.fulfill(json={"text": ["Tea"], "codes": [], "advice": []}))
    page.get_by_role("button", name="Start camera").click()
    hear(page, "Nothing of yours in view")
    page.get_by_role("button", name="Read it to me").click()
    assert hear(page, "Tea")[-2:] == ["Reading", "Tea"]
    page.wait_for_timeout(3500)
    page.evaluate("heard.length = 0")
    page.get_by_role("button", name="Say again").click()
    hear(page, "Nothing of yours in view")


def test_teaching_says_what_it_read(visit, default_server, user):
    page = visit(default_server, user)
    page.get_by_role("link", name="Teach", exact=True).click()
    page.get_by_label("What do you call it?").fill("tea")
    page.locator("#teach-files").set_input_files([upload(1), upload(2)])
    page.get_by_role("button", name="Teach", exact=True).click()
    expect(page.locator("#announcer")).to_contain_text(f"I can read: {MARKUP}")

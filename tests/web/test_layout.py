"""Other languages, and text at 200% on a screen of 320 pixels."""

import pytest
from playwright.sync_api import expect

from tests.web.kit import Script, go, press
from whatsit.service.languages import languages

BROKEN_WORDS = r"""() => {
    const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode()) {
        if (texts.currentNode.parentElement.closest(".unseen")) continue;
        for (const { 0: word, index } of texts.currentNode.data.matchAll(/\p{L}+/gu)) {
            range.setStart(texts.currentNode, index);
            range.setEnd(texts.currentNode, index + word.length);
            const parts = [...range.getClientRects()];
            if (word.length <= 10 && (parts.length > 1 || parts[0]?.right > innerWidth)) broken.push(word);
        }
    }
    return broken;
}"""


@pytest.mark.parametrize("code", languages())
def test_large_text_breaks_no_ordinary_word_and_never_scrolls_sideways(visit, server, photos, code):
    t, user = languages()[code].t, f"large-{code}"
    server.teach(user, "reading glasses", photos[0][0])
    script = Script({"x": 0.8, "y": 0.02, "width": 0.18, "height": 0.2})
    script.others = [{"id": "g", "name": "my reading glasses", "confidence": 1, "present": True, "box": script.box}]
    page = visit(server, user, prepare=script, locale=code, viewport={"width": 320, "height": 640})
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    press(page, t("Start camera"))
    expect(page.locator("#look-boxes .box")).to_have_count(2)
    picture = page.locator("#look-picture").bounding_box()
    for label in page.evaluate("[...document.querySelectorAll('.box span')].map((one) => one.getBoundingClientRect())"):
        assert picture["x"] - 1 <= label["x"] <= picture["x"] + picture["width"] - label["width"] + 1
        assert label["y"] >= picture["y"] - 1
    for view, last in (("Look", "#caption"), ("Teach", "#teach"), ("My things", ".advice"), ("Settings", "#share")):
        go(page, t(view))
        page.locator(last).first.wait_for()
        assert page.evaluate(BROKEN_WORDS) == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, view


def test_the_language_follows_the_browser_until_one_is_chosen(visit, server, user, photos, hear, audit):
    server.teach(user, "cup", photos[0][0])
    page = visit(server, user, prepare=Script({"x": 0.05, "y": 0.7, "width": 0.2, "height": 0.2}), locale="es-MX")
    expect(page.locator("html")).to_have_attribute("lang", "es")
    go(page, "Mis cosas")
    expect(page.locator(".advice").first).to_contain_text("Solo se ha visto desde un lado")
    press(page, "Buscar cup")
    hear(page, "cup, izquierda, abajo")
    go(page, "Ajustes")
    page.get_by_label("Idioma de la página").select_option(label="Deutsch")
    press(page, "Usar este idioma")
    go(page, "Meine Dinge")
    expect(page.locator(".advice").first).to_contain_text("nur von einer Seite")
    audit(page)

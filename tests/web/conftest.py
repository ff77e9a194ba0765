"""Real Chromium on the real server. Every page must end with no script error and no request to another host."""

import os
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.figures.chromium import chromium, program
from tests.web.kit import DELAYS
from whatsit.model.media.reading import read_frames

PATIENCE_MS = 90_000
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

# Keeps what a screen reader would be told, and the beeps. The machine may have voices, so it is given none.
LISTEN = """
window.heard = [];
window.beeps = [];
speechSynthesis.getVoices = () => window.voices ?? [];
addEventListener("DOMContentLoaded", () => {
  const announcer = document.getElementById("announcer");
  const keep = (changes) =>
    heard.push(...changes.flatMap(({ addedNodes }) => [...addedNodes].map((node) => node.textContent)));
  if (announcer) new MutationObserver(keep).observe(announcer, { childList: true });
});
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  beeps.push(this.frequency.value);
  start.call(this, when);
};
"""


@pytest.fixture(scope="module")
def footage(drawn):
    return list(read_frames(drawn / "videos/later/cup.mp4", 640))


# Playwright keeps an event loop running in this thread, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser(footage):
    if not program() and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH. On Debian: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium(footage) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a sign-in link on a device of its own."""
    contexts, faults = [], []

    def visit(server, user=None, token=None, *, signed_in=True, camera=True, phone=False, prepare=None, **options):
        options |= PHONE if phone else {}
        context = browser.new_context(permissions=["camera"] if camera else [], **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(LISTEN)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: is_fault(line) and faults.append(line.text))
        page.on("request", lambda sent: server.url in sent.url or faults.append(sent.url))
        page.on("request", lambda sent: (token or server.key) in sent.url.split("#")[0] and faults.append(sent.url))
        if prepare:
            prepare(page)
        fields = {"token": token or server.key} | ({"user": user} if user else {})
        page.goto(f"{server.url}/#{urlencode(fields)}" if signed_in else server.url)
        page.get_by_role("heading", level=1).wait_for()
        page.get_by_role("heading", level=1).dispatch_event(
            "click"
        )  # As a user's first press would, it ends the greeting.
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def is_fault(line):
    expected = ("Failed to load resource", "WebSocket connection to")  # Tests cause these, and the page handles them.
    return line.type == "error" and not line.text.startswith(expected)


@pytest.fixture(scope="session")
def audit():
    axe = Axe()

    def audit(page):
        results = axe.run(page)
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    return audit


@pytest.fixture(scope="session")
def hear():
    """Waits for the page to announce `words`, and returns all that it has announced since its greeting.

    A busy machine can keep any answer waiting, so word of that is left out unless it is what is waited for.
    """

    def hear(page, words):
        for _ in range(PATIENCE_MS // 100):
            if words in (heard := page.evaluate("heard")):
                return [one for one in heard if one == words or not one.startswith(("Signed in as", *DELAYS))]
            page.wait_for_timeout(100)
        pytest.fail(f"{words!r} is not in {heard}")

    return hear


@pytest.fixture(scope="session")
def photos(drawn):
    """Two photos each of two things."""
    return tuple(sorted((drawn / "things" / name).iterdir()) for name in ("keys", "ball"))

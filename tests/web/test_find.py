"""Find mode from camera to words, on the default checkpoint."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from whatsit.model.media.reading import read_frames, read_photo

CUP = (0.565, 0.55)
"""The cup's centre in the first frames of the later video."""


@pytest.fixture(scope="module")
def footage(drawn):
    """Three seconds each: the cup low on the left, the cup in the centre, and a table without it."""
    frames = list(read_frames(drawn / "videos/later/cup.mp4", 640))[:10]

    def moved(x, y):
        shift = np.array([[1, 0, (x - CUP[0]) * 640], [0, 1, (y - CUP[1]) * 480]])
        return [cv2.warpAffine(frame, shift, (640, 480), borderMode=cv2.BORDER_REPLICATE) for frame in frames] * 9

    elsewhere = cv2.resize(read_photo(drawn / "desk.jpg", 640), (640, 480))
    return moved(0.2, 0.76) + moved(0.5, 0.5) + [elsewhere] * 90


def test_it_guides_the_user_to_the_cup(visit, default_server, user, drawn, hear):
    for name in ("box", "cup"):
        default_server.teach(user, name, drawn / f"videos/teach/{name}/0.mp4")
    page = visit(default_server, user)
    page.get_by_role("link", name="My things").click()
    expect(page.locator("#things .box")).to_have_count(2)  # The regions that were learnt.
    page.get_by_role("button", name="Find cup").click()

    expect(page.locator("#announcer")).to_contain_text("cup, left, low")  # Perhaps after "probably".
    expect(page.locator("#look-boxes .box")).to_contain_text("cup")
    hear(page, "cup, centre")
    heard = hear(page, "cup, not in view")
    assert not any("right" in words or "high" in words for words in heard)
    beeps = page.evaluate("beeps")
    assert min(beeps) < 650 and max(beeps) > 750

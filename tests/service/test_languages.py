"""Every language has every message, and advice follows `Accept-Language`."""

import ast
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.service.kit import ask
from whatsit.model import advice
from whatsit.model.media import jpeg
from whatsit.service.api.page import WEB
from whatsit.service.languages import choose, languages

DARK = jpeg.encode(np.random.default_rng(0).integers(0, 30, (240, 320, 3), np.uint8))


class Texts(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = set()
        self.feed(re.sub(r"<noscript>.*</noscript>", "", page))

    def handle_data(self, data):
        self.found.add(" ".join(data.split()))

    def handle_starttag(self, tag, attrs):
        self.found |= {value for name, value in attrs if name in ("aria-label", "alt")}


def messages():
    found = Texts((WEB / "index.html").read_text()).found - {"", "Whatsit"}
    for script in WEB.rglob("*.js"):
        found |= set(re.findall(r'\bt\(\s*"([^"]+)"', script.read_text()))
    for source in Path(WEB.parent, "languages").glob("*.py"):
        calls = (node for node in ast.walk(ast.parse(source.read_text())) if isinstance(node, ast.Call))
        found |= {getattr(call.args[0], "value", None) for call in calls if getattr(call.func, "attr", "") == "t"}
    found |= {one.message for one in vars(advice).values() if isinstance(one, advice.Advice)}
    return {one for one in found if isinstance(one, str)}


@pytest.mark.parametrize("code", sorted(languages().keys() - {"en"}))
def test_no_entry_is_missing_or_unused_and_each_keeps_its_blanks(code):
    own, used = languages()[code].messages, messages()
    assert (used - own.keys(), own.keys() - used) == (set(), set())
    for english, translated in own.items():
        assert sorted(re.findall(r"{\w*}?", english)) == sorted(re.findall(r"{\w*}?", translated)), english


@pytest.mark.parametrize(
    ("header", "code"),
    [("", "en"), ("de-AT", "de"), ("nl, FR;q=0.4, es;q=0.5", "es"), ("es;q=0, *", "en"), ("en-GB,de;q=0.9", "en")],
)
def test_the_best_language_that_there_is_is_chosen(header, code):
    assert choose(header).code == code


@given(st.text("defrs-;q=.01, *"))
def test_any_header_gives_some_language(header):
    assert choose(header) in languages().values()


def test_advice_follows_the_header_on_every_route_and_keeps_its_code(server, user, photos):
    spanish, wanted = {"Accept-Language": "es-MX"}, languages()["es"].messages
    server.teach(user, "{name}", photos["bag"][0])
    taught = server.post(f"/users/{user}/objects", photos["bag"][0], name="twin", headers=spanish).json()
    said = {one["code"]: one["message"] for one in taught["advice"]}
    assert said["little_variety"] == wanted[advice.LITTLE_VARIETY.message]
    assert said["easily_confused"].startswith("Se confunde fácilmente con «{name}».")
    assert server.objects(user)[1]["advice"][0]["message"] == advice.LITTLE_VARIETY.message

    dark = [{"code": "too_dark", "message": wanted[advice.FRAME_DARK.message]}]
    for route in ("recognize", "read"):
        assert server.post(f"/users/{user}/{route}", DARK, field="file", headers=spanish).json()["advice"] == dark
    with server.socket(user, additional_headers=spanish | {"Authorization": f"Bearer {server.key}"}) as stream:
        assert json.loads(stream.recv(60)) == {"type": "ready"}
        assert ask(stream, DARK)["advice"] == dark

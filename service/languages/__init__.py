"""The languages of the page and of advice. Each is one gettext file in this folder, and English is their source."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polib

from whatsit.model.advice import Advice, TextApart

_WANTED = re.compile(r"\s*([a-z]+(?:-[a-z0-9]+)*)\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    """As its speakers call it."""
    messages: Mapping[str, str]

    def t(self, message: str, **values: str) -> str:
        return self.messages.get(message, message).format(**values)

    def advice(self, advice: Iterable[Advice]) -> list[Advice]:
        return [Advice(one.code, self.t(one.message)) for one in advice]

    def easily_confused(self, other: str, text_apart: TextApart | None) -> Advice:
        own, others = (", ".join(self.t("“{words}”", words=one) for one in lines) for lines in text_apart or ((), ()))
        if own or others:
            sentences = [
                self.t("It looks like “{name}”. Show the label when you look.", name=other),
                own and self.t("Only this one says {words}.", words=own),
                others and self.t("Only that one says {words}.", words=others),
            ]
        else:
            sentences = [
                self.t("It is easily confused with “{name}”.", name=other),
                self.t("Nothing that can be read on them differs.") if text_apart else "",
                self.t("Show what tells them apart."),
            ]
        return Advice("easily_confused", " ".join(filter(None, sentences)))


@cache
def languages() -> dict[str, Language]:
    found = {"en": Language("en", "English", {})}
    for path in sorted(Path(__file__).parent.glob("*.po")):
        file = polib.pofile(str(path))
        messages = {entry.msgid: entry.msgstr for entry in file.translated_entries()}
        found[path.stem] = Language(path.stem, file.metadata["X-Language-Name"], messages)
    return found


def choose(accept_language: str) -> Language:
    """By lookup (RFC 4647): `de-AT` is served by `de`. English is the last resort."""
    matches = filter(None, map(_WANTED.fullmatch, accept_language[:500].lower().split(",")))
    for match in sorted(matches, key=lambda match: -float(match[2] or 1)):
        for code in (match[1], match[1].partition("-")[0]):
            if float(match[2] or 1) and code in languages():
                return languages()[code]
    return languages()["en"]

"""What an object's name and a user's id may be."""

import unicodedata

from whatsit.service.errors import Invalid

LONGEST_NAME = 200
LONGEST_USER = 128


def clean_name(name: str) -> str:
    """The name as it is kept and shown."""
    name = unicodedata.normalize("NFC", name).strip()
    if len(name) > LONGEST_NAME or _has_controls(name) or not name_key(name):
        raise Invalid("invalid_name", f"A name is one line of 1 to {LONGEST_NAME} characters that can be seen.")
    return name


def clean_place(place: str | None) -> str | None:
    try:
        return None if place is None else clean_name(place)
    except Invalid as error:
        raise Invalid("invalid_place", error.message) from None


def name_key(name: str) -> str:
    """Equal for names that differ only in Unicode form, case, outer spaces or marks that can't be seen.

    This is Unicode's compatibility caseless match (section 3.13, D146).
    """
    key = unicodedata.normalize("NFD", "".join(c for c in name if unicodedata.category(c) != "Cf"))
    for _ in range(2):
        key = unicodedata.normalize("NFKD", key.casefold())
    return key.strip()


def check_user(user: str) -> str:
    """Ids are compared exactly. U+FFFD is what any bytes that aren't UTF-8 turn into, so it would merge users."""
    if not 0 < len(user) <= LONGEST_USER or user in (".", "..") or {"/", "\ufffd"} & set(user) or _has_controls(user):
        message = f"A user id is 1 to {LONGEST_USER} characters of UTF-8, with no slash or control character."
        raise Invalid("invalid_user", message)
    return user


def _has_controls(text: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in text)

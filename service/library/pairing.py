"""Pairing codes: twelve digits that can be read out over the telephone, and that a device trades once for a token."""

import secrets
import threading
import unicodedata
from datetime import datetime, timedelta

from cachetools import TTLCache
from pydantic import BaseModel

from whatsit.service.errors import Gone, TooMany, Unauthorized
from whatsit.service.library.access import Access, digest
from whatsit.service.library.catalog import now
from whatsit.service.library.catalog_store import CatalogStore, Change, Once
from whatsit.service.library.tokens import Tokens

DIGITS = 12
LIFETIME = 600
GUESS_SECONDS = 60
GUESSES_OF_ONE, GUESSES_OF_ALL = 20, 600
"""Wrong ones in that time, from one address and from all. A replica so allows 6,600 of the 10**12 in a code's life."""


class Invitation(BaseModel):
    user: str
    issuer: str | None
    """The digest of the token that made it. Revoking that token, or deleting the user, ends the invitation."""
    life: str | None
    label: str | None
    expires_in: float | None
    """Of the token that it gives."""


class Guesses:
    """Counts wrong guesses. A count lasts for `GUESS_SECONDS` from its first."""

    def __init__(self) -> None:
        self._counts: TTLCache[str | None, list[int]] = TTLCache(2 * GUESSES_OF_ALL + 2, GUESS_SECONDS)
        self._lock = threading.Lock()

    def take(self, address: str) -> None:
        """A guess counts before it is judged, or many at once would all get through."""
        with self._lock:
            everyone = self._counts.setdefault(None, [0])
            if everyone[0] >= GUESSES_OF_ALL or (own := self._counts.setdefault(address, [0]))[0] >= GUESSES_OF_ONE:
                raise TooMany("too_many_guesses", "Too many wrong codes were tried. Wait a minute, and try again.")
            own[0] += 1
            everyone[0] += 1

    def forgive(self, address: str) -> None:
        with self._lock:
            for key in (address, None):
                self._counts.get(key, [0])[0] -= 1


class Pairing:
    def __init__(self, catalogs: CatalogStore, tokens: Tokens) -> None:
        self._catalogs = catalogs
        self._store = catalogs.store
        self._tokens = tokens
        self._guesses = Guesses()

    def invite(self, access: Access, label: str | None, expires_in: float | None) -> tuple[str, datetime]:
        """A code, and when it expires."""
        if not access.life:
            self._catalogs.change(access, Change)
        life = self._catalogs.open(access).life
        invitation = Invitation(user=access.user, issuer=access.token, life=life, label=label, expires_in=expires_in)
        digits, expires_at = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}", now() + timedelta(seconds=LIFETIME)
        self._store.put_note(self._note(digits), invitation.model_dump_json().encode(), replace=False, seconds=LIFETIME)
        return "-".join(digits[start : start + 4] for start in range(0, DIGITS, 4)), expires_at

    def pair(self, code: str, label: str | None, key: str | None, address: str) -> tuple[str, str]:
        """The user and their new token. A retry with the same `key` gets the same token."""
        self._guesses.take(address)
        digits = "".join(str(unicodedata.decimal(character)) for character in code if character.isdecimal())
        note, key = self._note(digits), key or secrets.token_hex()
        refusal = Unauthorized("invalid_code", "This code is wrong, used or expired. Ask for a new one.")
        if not (kept := self._store.note(note)):
            raise refusal
        self._store.put_note(f"{note}:taken", digest(key).encode(), replace=False, seconds=LIFETIME)
        if self._store.note(f"{note}:taken") != digest(key).encode():
            raise refusal
        self._guesses.forgive(address)
        invitation = Invitation.model_validate_json(kept)
        access = Access(invitation.user, invitation.issuer, invitation.life)
        secret = self._tokens.secret(invitation.user, self._tokens.sign(f"token {digits} {key}"))
        try:
            self._tokens.issue(access, invitation.label or label, invitation.expires_in, secret, Once(note, ""))
        except Unauthorized, Gone:
            raise refusal from None
        return invitation.user, secret

    def _note(self, digits: str) -> str:
        return f"code:{self._tokens.sign(f'code {digits}').hex()}"

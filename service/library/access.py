"""Who is asking, and for which user."""

import hashlib
from dataclasses import dataclass

from whatsit.service.errors import Forbidden, Gone, Unauthorized
from whatsit.service.library.catalog import Catalog


def digest(text: str) -> str:
    """Tokens hold 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def bad_secret() -> Unauthorized:
    return Unauthorized("invalid_token", "This key or token is wrong, revoked or expired. Sign in again.")


def user_deleted() -> Gone:
    return Gone("user_deleted", "This user was deleted meanwhile, so nothing was done.")


@dataclass(frozen=True)
class Access:
    """The right to one user as they were when a request or stream began."""

    user: str
    token: str | None
    """Its digest, or None for the operator."""
    life: str | None
    """None if the user didn't exist."""
    erasure: bytes | None = None
    """For a user who didn't exist, the mark of their last deletion."""

    def check(self, catalog: Catalog) -> None:
        """Raise unless the right still holds."""
        if self.token and not (self.token in catalog.tokens and catalog.tokens[self.token].live):
            raise bad_secret()
        if self.life and self.life != catalog.life:
            raise user_deleted()


def operator_only() -> Forbidden:
    return Forbidden("operator_only", "Only the operator's key can do this.")

"""The operator's key and users' tokens. A token names its user, and only its digest is kept."""

import hmac
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta

from whatsit.service.errors import Forbidden, NotFound, Unauthorized
from whatsit.service.library.access import Access, bad_secret, digest
from whatsit.service.library.catalog import Catalog, KeptToken, now
from whatsit.service.library.catalog_store import CatalogStore, Change, Once

PREFIX = "wt_"


class Tokens:
    def __init__(self, catalogs: CatalogStore, operator_key: str) -> None:
        self._catalogs = catalogs
        self._operator = digest(operator_key)

    def identify(self, secret: str | None) -> Access | None:
        """A token's access to its own user, or None for the operator."""
        if not secret:
            raise Unauthorized(
                "missing_token", "Send the operator's key or a token as `Authorization: Bearer <secret>`."
            )
        if hmac.compare_digest(digest(secret), self._operator):
            return None
        try:
            user = urlsafe_b64decode(secret.removeprefix(PREFIX).partition(".")[0] + "==").decode()
        except ValueError:
            raise bad_secret() from None
        if not user or not secret.startswith(PREFIX):
            raise bad_secret()
        return self._catalogs.enter(user, digest(secret))

    def admit(self, own: Access | None, user: str) -> Access:
        """The access to `user` of someone who has been identified."""
        if own and own.user != user:
            raise Forbidden("wrong_user", "This token belongs to another user.")
        return own or self._catalogs.enter(user, None)

    def sign(self, text: str) -> bytes:
        """Bytes that only this service can work out from `text`."""
        return hmac.digest(self._operator.encode(), digest(text).encode(), "sha256")

    @staticmethod
    def secret(user: str, random: bytes) -> str:
        return PREFIX + ".".join(urlsafe_b64encode(part).decode().rstrip("=") for part in (user.encode(), random))

    def issue(
        self, access: Access, label: str | None, expires_in: float | None, secret: str = "", once: Once | None = None
    ) -> tuple[KeptToken, str]:
        secret = secret or self.secret(access.user, secrets.token_bytes(32))
        token = KeptToken(label=label, expires_at=now() + timedelta(seconds=expires_in) if expires_in else None)
        self._catalogs.change(access, lambda c: Change(c.but(tokens=_live(c) | {digest(secret): token})), once)
        return token, secret

    def refuse_guests(self, access: Access) -> None:
        """A guest holds a token that expires. They may neither extend their own access nor end anyone else's."""
        if access.token and self._catalogs.open(access).tokens[access.token].expires_at:
            raise Forbidden("guest_not_allowed", "A token that expires can't do this. Ask the user or the operator.")

    def live(self, access: Access) -> dict[str, KeptToken]:
        """By digest."""
        return _live(self._catalogs.open(access))

    def revoke(self, access: Access, token_id: str) -> None:
        def edit(catalog: Catalog) -> Change:
            others = {key: token for key, token in catalog.tokens.items() if token.id != token_id}
            if len(others) == len(catalog.tokens):
                raise NotFound("token_not_found", "This user has no such token. List their tokens for the ids.")
            return Change(catalog.but(tokens=others), frees=True)

        self._catalogs.change(access, edit)


def _live(catalog: Catalog) -> dict[str, KeptToken]:
    return {key: token for key, token in catalog.tokens.items() if token.live}

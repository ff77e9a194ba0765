"""The operator's key and users' tokens. A token names its user, and only its digest is kept."""

import hmac
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta

from service.errors import Forbidden, NotFound, Unauthorized
from service.library.access import Access, bad_secret, digest
from service.library.catalog import Catalog, KeptToken, now
from service.library.catalogs import Catalogs, Change

PREFIX = "wt_"


class Tokens:
    def __init__(self, catalogs: Catalogs, operator_key: str) -> None:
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

    def issue(self, access: Access, label: str | None, expires_in: float | None) -> tuple[KeptToken, str]:
        secret = f"{PREFIX}{urlsafe_b64encode(access.user.encode()).decode().rstrip('=')}.{secrets.token_urlsafe(32)}"
        token = KeptToken(label=label, expires_at=now() + timedelta(seconds=expires_in) if expires_in else None)
        self._catalogs.change(
            access, lambda catalog: Change(catalog.but(tokens=_live(catalog) | {digest(secret): token}))
        )
        return token, secret

    def live(self, access: Access) -> list[KeptToken]:
        return list(_live(self._catalogs.open(access)).values())

    def revoke(self, access: Access, token_id: str) -> None:
        def edit(catalog: Catalog) -> Change:
            others = {key: token for key, token in catalog.tokens.items() if token.id != token_id}
            if len(others) == len(catalog.tokens):
                raise NotFound("token_not_found", "This user has no such token. List their tokens for the ids.")
            return Change(catalog.but(tokens=others), frees=True)

        self._catalogs.change(access, edit)


def _live(catalog: Catalog) -> dict[str, KeptToken]:
    return {key: token for key, token in catalog.tokens.items() if token.live}

"""Users as a whole: listing, tokens, export, import and deletion."""

import heapq
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Annotated

from fastapi import Depends, File, Form, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from whatsit.service.api.inputs import (
    TheAccess,
    TheComponents,
    TheFiles,
    TheLanguage,
    body_of,
    described_body,
    file_name,
    guarded_router,
    member,
    operator,
)
from whatsit.service.api.schemas import (
    Code,
    NewToken,
    Objects,
    Token,
    TokenRequest,
    Tokens,
    User,
    Users,
    describe,
)
from whatsit.service.errors import Invalid, TooBig
from whatsit.service.library.archive import OnClash, export_user, import_user
from whatsit.service.library.catalog_store import read_catalog
from whatsit.service.settings import MB

router = guarded_router("/users", "users")

OPERATOR, MEMBER = [Depends(operator)], [Depends(member)]


@router.get("", dependencies=OPERATOR)
def list_users(
    components: TheComponents, after: str = "", limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> Users:
    """Operator only. In order of id, a page at a time."""
    storage = components.catalogs.storage
    ids = heapq.nsmallest(limit + 1, (user for user in storage.store.users() if user > after))
    catalogs = ((user, read_catalog(storage, user)) for user in ids[:limit])
    users = [User(id=user, objects=len(catalog.objects)) for user, catalog in catalogs if catalog.version]
    return Users(users=users, next=ids[limit - 1] if len(ids) > limit else None)


@router.delete("/{user}", status_code=204, dependencies=MEMBER)
def delete_user(components: TheComponents, access: TheAccess) -> None:
    """Delete all that they taught. Their tokens and streams end."""
    components.catalogs.erase(access.user)
    components.loader.forget(access.user)


@router.post(
    "/{user}/tokens", status_code=201, dependencies=OPERATOR, openapi_extra=described_body(TokenRequest, required=False)
)
def make_token(
    components: TheComponents, access: TheAccess, body: Annotated[TokenRequest, Depends(body_of(TokenRequest))]
) -> NewToken:
    """Operator only. The token opens this user alone."""
    kept, secret = components.tokens.issue(access, body.label, body.expires_in)
    return NewToken(**dict(kept), token=secret)


@router.post(
    "/{user}/codes", status_code=201, dependencies=MEMBER, openapi_extra=described_body(TokenRequest, required=False)
)
def make_code(
    components: TheComponents, access: TheAccess, body: Annotated[TokenRequest, Depends(body_of(TokenRequest))]
) -> Code:
    """A pairing code, which one device can trade for a token. The body describes that token."""
    code, expires_at = components.pairing.invite(access, body.label, body.expires_in)
    return Code(code=code, user=access.user, expires_at=expires_at)


@router.get("/{user}/tokens", dependencies=MEMBER)
def list_tokens(components: TheComponents, access: TheAccess) -> Tokens:
    """Those that have not expired, without their secrets."""
    return Tokens(
        tokens=[
            Token(**dict(kept), current=key == access.token) for key, kept in components.tokens.live(access).items()
        ]
    )


@router.delete("/{user}/tokens/{token_id}", status_code=204, dependencies=MEMBER)
def revoke_token(components: TheComponents, access: TheAccess, token_id: str) -> None:
    """Its streams end within a second."""
    components.tokens.revoke(access, token_id)


@router.delete("/{user}/last_seen", status_code=204)
def clear_all_last_seen(components: TheComponents, access: TheAccess) -> None:
    """Forget where each of their objects was last seen."""
    components.last_seen.clear(access)


@router.get("/{user}/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def export(
    request: Request,
    components: TheComponents,
    access: TheAccess,
    object_id: Annotated[
        list[str] | None, Query(description="Only these objects, and the corrections that name them.")
    ] = None,
) -> Response:
    """A zip of what the user taught, and no token."""
    file = TemporaryFile()  # noqa: SIM115
    request.state.held.callback(_discard, file)
    lost = export_user(components.catalogs, components.last_seen, access, file, object_id)
    headers = {"Content-Length": str(file.tell()), "Content-Disposition": 'attachment; filename="whatsit-export.zip"'}
    if lost:
        headers["X-Examples-Missing"] = str(len(lost))
    file.seek(0)
    return StreamingResponse(iter(lambda: file.read(MB), b""), headers=headers, media_type="application/zip")


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing fails again on what could not be written.
        file.close()


@router.post("/{user}/import", status_code=201, name="import")
def import_(
    components: TheComponents,
    access: TheAccess,
    language: TheLanguage,
    given: TheFiles,
    file: Annotated[UploadFile, File(description="An export.")],
    clash: Annotated[OnClash, Form(description="What to do with an object whose name is taken.")] = "refuse",
) -> Objects:
    """Add all of an export, or nothing. The reply holds the objects that were added."""
    try:
        once = given.once([file], *[clash] * (clash != "refuse"))
        ids = import_user(components.catalogs, components.features, access, given.path(file), clash, once)
    except (Invalid, TooBig) as error:
        raise type(error)(error.code, f"{file_name(file)}: {error.message}", file=file_name(file)) from None
    existing = components.catalogs.open(
        access
    ).objects  # Since an earlier try with this key, some may have been deleted.
    return Objects(objects=describe(components, access, language, [id_ for id_ in ids if id_ in existing]))

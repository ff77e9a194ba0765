"""What a page needs to sign someone in."""

import io
from typing import Annotated

import segno
from fastapi import APIRouter, Depends, Request, Response

from whatsit.service.api.inputs import PROBLEMS, RetryKey, TheComponents, body_of, described_body, guarded_router
from whatsit.service.api.schemas import Link, Me, Paired, PairRequest
from whatsit.service.errors import Invalid

router = guarded_router("", "signing in")
unguarded = APIRouter(tags=["signing in"], responses=PROBLEMS)


@unguarded.post("/pair", status_code=201, openapi_extra=described_body(PairRequest, required=True))
def pair(
    request: Request,
    components: TheComponents,
    body: Annotated[PairRequest, Depends(body_of(PairRequest))],
    idempotency_key: RetryKey = None,
) -> Paired:
    """Trade a pairing code for a token. It needs no secret."""
    address = request.client.host if request.client else ""
    user, token = components.pairing.pair(body.code, body.label, idempotency_key, address)
    return Paired(user=user, token=token)


@router.get("/me")
async def me(request: Request) -> Me:
    """Whose secret this is."""
    own = request.state.own
    return Me(user=own.user if own else None, operator=not own)


@router.post("/qr", response_class=Response, responses={200: {"content": {"image/svg+xml": {}}}})
def qr_code(link: Link) -> Response:
    """Draw a sign-in link for a phone to scan. It comes in the body, since it holds a secret."""
    drawing = io.BytesIO()
    try:
        segno.make(link.text, micro=False).save(drawing, kind="svg", scale=6, light="white")
    except ValueError:
        raise Invalid("invalid_request", "This text doesn't fit in a QR code. Send a shorter one.") from None
    return Response(drawing.getvalue(), media_type="image/svg+xml")

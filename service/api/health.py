"""Probes and metrics, which need no secret."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service.api.inputs import TheParts
from service.api.schemas import Health

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", responses={503: {"description": "The store doesn't answer."}})
def readiness(parts: TheParts) -> Health:
    """The model is warm and the store answers."""
    parts.catalogs.store.check()
    return Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

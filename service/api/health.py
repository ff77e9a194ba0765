"""Probes and metrics, which need no secret."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from whatsit.service.api.inputs import TheComponents
from whatsit.service.api.schemas import Health
from whatsit.service.components import Components
from whatsit.service.errors import Unavailable

router = APIRouter(tags=["operations"])


def _check_device(components: Components) -> None:
    if not components.recognizer.is_sound():
        raise Unavailable("device_failed", "The GPU has failed. Restart this replica.")


@router.get("/healthz", responses={503: {"description": "The GPU has failed for good."}})
async def health(components: TheComponents) -> Health:
    """The process is alive, and can run its networks."""
    _check_device(components)
    return Health()


@router.get("/readyz", responses={503: {"description": "The store doesn't answer."}})
def readiness(components: TheComponents) -> Health:
    """The model is warm and the store takes writes."""
    _check_device(components)
    components.catalogs.store.check()
    return Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

"""The application: routes, the page, and the layers around them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio import to_thread
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from whatsit import __version__
from whatsit.model.errors import WhatsitError
from whatsit.service.api import corrections, health, objects, page, problems, recognize, signing_in, sockets, users
from whatsit.service.api.gate import Gate
from whatsit.service.api.middleware import RequestMiddleware
from whatsit.service.components import Components

DESCRIPTION = """
Learns a person's own things, and finds them in a camera's view.

OpenAPI can't describe the stream, a WebSocket at `/users/{user}/stream`. Sign in by the `Authorization` header or by a
first message `{"type": "auth", "token": "..."}`, wait for `{"type": "ready"}`, then send each picture as a binary
message. Its reply is an `Answer` with `type`, `frame` and `dropped`.
"""


def create_app(components: Components) -> FastAPI:
    settings = components.settings

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # Each request and stream may be waiting in a thread. With fewer, slow uploads would hold up everything else.
        to_thread.current_default_thread_limiter().total_tokens = settings.max_requests + settings.max_streams + 64
        yield

    app = FastAPIOffline(
        title="Whatsit",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": settings.max_files, "max_fields": settings.max_files + 10, "max_part_size": 16_384},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.components = components
    for module in (recognize, sockets, objects, corrections, users, signing_in, health, page):
        app.include_router(module.router)
    app.include_router(signing_in.unguarded)
    app.mount("/static", StaticFiles(directory=page.WEB))
    for kind in (WhatsitError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, problems.handle)

    # From the inside out.
    app.add_middleware(Gate, components=components)
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-Id", "Content-Disposition"],
        )
    app.add_middleware(RequestMiddleware)
    return app

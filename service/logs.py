"""Logs on standard error: a JSON object a line, or plain lines on a terminal."""

import logging
import sys

import structlog
from structlog.dev import ConsoleRenderer, plain_traceback
from structlog.processors import JSONRenderer, TimeStamper, format_exc_info
from structlog.stdlib import ExtraAdder, ProcessorFormatter, add_log_level


def configure_logs(level: str) -> None:
    renderer = ConsoleRenderer(exception_formatter=plain_traceback) if sys.stderr.isatty() else JSONRenderer()
    handler = logging.StreamHandler()
    handler.setFormatter(
        ProcessorFormatter(
            foreign_pre_chain=[
                structlog.contextvars.merge_contextvars,
                ExtraAdder(),
                add_log_level,
                TimeStamper(fmt="iso"),
                format_exc_info,
            ],
            processors=[ProcessorFormatter.remove_processors_meta, renderer],
        )
    )
    # Libraries stay at `warning`: below it, uvicorn logs addresses and WebSocket messages, which can hold secrets.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("whatsit").setLevel(level.upper())

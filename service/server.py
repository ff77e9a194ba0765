"""Starting and stopping the service. It listens only once the store answers and the model is warm."""

import gc
import os
import resource
import signal
import socket
import sys
import threading
import time
from contextlib import closing, suppress

import uvicorn

from whatsit.model.errors import WhatsitError
from whatsit.model.process.cores import cores
from whatsit.model.process.heap import limit_heaps
from whatsit.service.api.app import create_app
from whatsit.service.api.connections import protocols
from whatsit.service.components import Components, assembled
from whatsit.service.local import announced, local_url
from whatsit.service.logs import configure_logs
from whatsit.service.operator_key import operator_key, sign_in_link
from whatsit.service.settings import MB, Settings
from whatsit.service.store.opening import open_storage


def serve(settings: Settings) -> None:
    configure_logs(settings.log_level)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has drained.
    _allow_many_files()
    limit_heaps(max(1, cores() // 2))
    with _bound(settings.host, settings.port) as listener, closing(open_storage(settings)) as storage:
        key, is_new = operator_key(settings, storage.store)
        made_key = None if settings.api_key else key
        url = local_url(settings.host, listener.getsockname()[1])
        with assembled(settings, storage, key) as components, announced(url, made_key, settings.data_dir):
            http, websocket = protocols(settings.stall_seconds)
            config = uvicorn.Config(
                create_app(components),
                http=http,
                ws=websocket,
                ws_max_size=2 * settings.max_frame_mb * MB,
                ws_per_message_deflate=False,
                timeout_keep_alive=75,  # Longer than proxies keep a connection, so that they close it first.
                timeout_graceful_shutdown=settings.shutdown_seconds,
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
            )
            # Frames pass between threads, and wait on neither a long turn of the interpreter nor a full collection.
            sys.setswitchinterval(0.001)
            gc.freeze()
            listener.listen(config.backlog)
            shown = (settings.public_url or url).rstrip("/")
            print(f"Whatsit is ready at {shown}", flush=True)
            if made_key and (is_new or sys.stdout.isatty()):  # Anything else is likely to be a log.
                print(f"Sign in as the operator: {sign_in_link(shown, made_key)}", flush=True)
            elif made_key:
                print("`whatsit link` prints the operator's sign-in link.", flush=True)
            if not components.recognizer.description.regions:
                print(
                    f'The checkpoint {settings.checkpoint} can\'t say "none" or "where": it names one of a user\'s '
                    "objects in every picture, even if none is there. Serve `default` to people who rely on it.",
                    flush=True,
                )
            _Server(config, components).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, components: Components) -> None:
        super().__init__(config)
        self._components = components

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn stops waiting on time, but it can't stop a thread. Every write is safe to cut short."""
        seconds = self._components.settings.shutdown_seconds
        self._components.features.stop_by = time.monotonic() + 0.9 * seconds
        last_resort = threading.Timer(seconds + 1, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()
        await super().shutdown(sockets)


def _allow_many_files() -> None:
    """Every uploaded file is open until its request ends, and the usual soft limit is 1,024 or less."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))


def _bound(host: str, port: int) -> socket.socket:
    """Bound before the model loads, so that a port in use is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        message = f"Can't listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        raise WhatsitError("cannot_listen", message) from None
    return listener

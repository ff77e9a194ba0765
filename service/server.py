"""Starting and stopping the service. It listens only once the store answers and the model is warm."""

import gc
import resource
import signal
import socket
import sys
from contextlib import closing, suppress

import uvicorn

from model.cores import cores
from model.errors import WhatsitError
from model.heap import limit_heaps
from service.api.app import create_app
from service.api.connections import protocols
from service.local import announced, local_url
from service.logs import configure_logs
from service.operator_key import operator_key
from service.parts import assembled
from service.settings import MB, Settings
from service.store.opening import open_store


def serve(settings: Settings) -> None:
    configure_logs(settings.log_level)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has drained.
    _allow_many_files()
    limit_heaps(max(1, cores() // 2))
    with _bound(settings.host, settings.port) as listener, closing(open_store(settings)) as store:
        key = operator_key(settings, store)
        made_key = None if settings.api_key else key
        url = local_url(settings.host, listener.getsockname()[1])
        with assembled(settings, store, key) as parts, announced(url, made_key, settings.data_dir):
            http, websocket = protocols(settings.stall_seconds)
            config = uvicorn.Config(
                create_app(parts),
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
            if made_key:
                print(f"Sign in as the operator: {shown}/#token={made_key}", flush=True)
            uvicorn.Server(config).run([listener])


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

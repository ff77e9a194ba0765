"""Real server and Redis processes, as fixtures. The benchmarks use them too, so they are typed."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx2
import pytest
import redis
from obstore.exceptions import BaseError
from obstore.store import S3Store
from websockets.sync.client import ClientConnection, connect

DURABLE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "save": ""}


def free_port() -> int:
    """Below the range that outgoing connections take theirs from, so that it is still free after a restart."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := 20000 + secrets.randbelow(12000)))
            return port


def until[T](condition: Callable[[], T], seconds: float = 60) -> T:
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.05)
    return result


class Process:
    process: subprocess.Popen[bytes]

    def start(self) -> Self:
        raise NotImplementedError

    def kill(self) -> None:
        if hasattr(self, "process"):
            self.process.kill()
            self.process.wait()

    def stop(self) -> int:
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        return self.process.wait(90)

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()


class Redis(Process):
    def __init__(self, folder: Path | str, **options: Any) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.options = DURABLE | {name.replace("_", "-"): value for name, value in options.items()}
        self.client = redis.Redis.from_url(self.url)

    def start(self) -> Self:
        if not shutil.which("redis-server"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
        options = {"port": self.port, "bind": "127.0.0.1", "dir": self.folder, "logfile": "log", **self.options}
        self.process = subprocess.Popen(["redis-server", *(x for k, v in options.items() for x in (f"--{k}", str(v)))])
        until(self._answers)
        return self

    def _answers(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(redis.RedisError):
            return not self.client.info("persistence")["loading"]
        return False


@contextmanager
def redis_cluster(folder: Path) -> Iterator[list[Redis]]:
    """Three masters."""
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(Redis(Path(folder) / str(n), cluster_enabled="yes", cluster_port=free_port()))
            for n in range(3)
        ]
        addresses = [f"127.0.0.1:{node.port}" for node in nodes]
        subprocess.run(
            ["redis-cli", "--cluster", "create", *addresses, "--cluster-yes"], check=True, capture_output=True
        )
        until(lambda: all(node.client.cluster("info")["cluster_state"] == "ok" for node in nodes))
        yield nodes


class S3(Process):
    """SeaweedFS, on loopback alone, with one bucket."""

    url = "s3://frames/whatsit"

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        secret = secrets.token_hex()
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_REGION": "us-east-1",
        }
        kinds = (f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc"))
        self._ports = {kind: free_port() for kind in kinds} | {"s3.port": self.port}

    def start(self) -> Self:
        if not shutil.which("weed"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("SeaweedFS is not installed")
        options = {"dir": self.folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.volumeSizeLimitMB": 64}
        options |= {"master.telemetry": "false", "volume.max": 100, "s3.port.iceberg": 0, **self._ports}
        command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, env=os.environ | self.env, stdout=log, stderr=log, cwd=self.folder)
        until(self._takes_writes, 120)
        return self

    def bucket(self) -> S3Store:
        config: Any = {name.lower(): value for name, value in self.env.items()}
        retries: Any = {"max_retries": 0}
        return S3Store.from_url(self.url, config=config, client_options={"allow_http": True}, retry_config=retries)

    def _takes_writes(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx2.TransportError, BaseError, OSError):
            httpx2.post(f"http://127.0.0.1:{self._ports['filer.port']}/buckets/frames/", trust_env=False)
            for _ in range(3):  # In its first seconds it takes one write, and holds the next until it has made volumes.
                self.bucket().put("probe", bytes(1_000_000))
            self.bucket().delete("probe")
            return True
        return False


class Server(Process):
    """`whatsit serve`, with all its files in `folder`. With `api_key=None` it makes its own key."""

    def __init__(
        self,
        folder: Path | str,
        checkpoint: str = "baseline",
        env: Mapping[str, str | None] | None = None,
        **settings: Any,
    ) -> None:
        self.folder = Path(folder)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "log"
        self.settings: dict[str, Any] = {
            "port": free_port(),
            "data_dir": self.folder / "data",
            "checkpoint": checkpoint,
            "api_key": secrets.token_hex(),
            **settings,
        }
        self.key = self.settings["api_key"]
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.http = httpx2.Client(base_url=self.url, timeout=180, trust_env=False)
        self._env = dict(env or {})

    @property
    def env(self) -> dict[str, str]:
        """The server's environment, in which the other commands find it."""
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("WHATSIT_", "AWS_")) or k == "WHATSIT_CACHE_DIR"
        }
        own = {f"WHATSIT_{name.upper()}": str(value) for name, value in self.settings.items() if value is not None}
        merged = inherited | own | {"XDG_STATE_HOME": str(self.folder / "state"), "TMPDIR": str(self.temporary)}
        return {name: value for name, value in (merged | self._env).items() if value is not None}

    def start(self, **settings: Any) -> Self:
        self.settings |= settings
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "whatsit", "serve"]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, cwd=self.folder)
        until(self._ready, 600)
        self.key = self.settings["api_key"] or self.run("link").stdout.strip().partition("#token=")[2]
        self.http.headers["Authorization"] = f"Bearer {self.key}"
        return self

    def _ready(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx2.TransportError):
            return self.http.get("/readyz").status_code == 200
        return False

    def run(self, *arguments: object, **env: str) -> subprocess.CompletedProcess[str]:
        """Another `whatsit` command, with this server's settings."""
        command = [sys.executable, "-m", "whatsit", *map(str, arguments)]
        return subprocess.run(command, env=self.env | env, capture_output=True, text=True, timeout=300)

    def post(
        self, path: str, *files: Path | bytes, field: str = "files", headers: Any = None, **form: Any
    ) -> httpx2.Response:
        """Upload files, each a path or bytes."""
        parts = [(field, (f.name, f.read_bytes()) if isinstance(f, Path) else ("upload.bin", f)) for f in files]
        return self.http.post(path, data=form, files=parts, headers=headers)

    def teach(self, user: str, name: str, *files: Path | bytes, **form: Any) -> Any:
        return _json(self.post(f"/users/{quote(user, safe='')}/objects", *files, name=name, **form), 201)

    def objects(self, user: str) -> Any:
        return _json(self.http.get(f"/users/{quote(user, safe='')}/objects"), 200)["objects"]

    def recognize(self, user: str, file: Path | bytes, top: int = 5) -> Any:
        return _json(self.post(f"/users/{quote(user, safe='')}/recognize?top={top}", file, field="file"), 200)

    def token(self, user: str, **body: Any) -> Any:
        return _json(self.http.post(f"/users/{quote(user, safe='')}/tokens", json=body), 201)

    def metric(self, prefix: str) -> float:
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(prefix))

    def socket(self, user: str, **options: Any) -> Any:
        """A stream that has not signed in."""
        url = f"{self.url.replace('http', 'ws')}/users/{quote(user, safe='')}/stream"
        return connect(url, proxy=None, open_timeout=60, close_timeout=1, **options)

    @contextmanager
    def stream(self, user: str, secret: str | None = None, **options: Any) -> Iterator[ClientConnection]:
        with self.socket(user, additional_headers={"Authorization": f"Bearer {secret or self.key}"}, **options) as ws:
            assert json.loads(ws.recv(120)) == {"type": "ready"}
            yield ws


def _json(response: httpx2.Response, status: int) -> Any:
    assert response.status_code == status, response.text
    return response.json()


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """`baseline` on SQLite, shared: keep to your own user."""
    with Server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture(scope="session")
def default_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with Server(tmp_path_factory.mktemp("default-server"), "default") as started:
        yield started


@pytest.fixture
def user() -> str:
    return f"user-{secrets.token_hex(6)}"


@pytest.fixture
def serve(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Server]]:
    """Start servers of this test's own: `serve(checkpoint, **settings)`."""
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(Server(tmp_path_factory.mktemp("server"), *args, **kwargs))


@pytest.fixture
def start_redis(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Redis]]:
    """Start Redis servers of this test's own, durable unless the options say otherwise."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Redis(tmp_path_factory.mktemp("redis"), **options))

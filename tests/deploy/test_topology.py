"""The replicas overlay as plain processes: its Redis options, its settings and its Caddyfile."""

import json
import re
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx2
from websockets.sync.client import connect

from tests.deploy.tools import ROOT, compose, program, redis_options
from tests.servers import free_port, until


@contextmanager
def proxy(folder, port, replicas):
    """Only the ports and the way of finding replicas differ from the container's."""
    upstreams = " ".join(replica.url.removeprefix("http://") for replica in replicas)
    text = re.sub(r"dynamic a \{.*?\}", f"to {upstreams}", (ROOT / "docker/Caddyfile").read_text(), flags=re.DOTALL)
    ports = f"admin off\ndefault_bind 127.0.0.1\nhttp_port {free_port()}\nhttps_port {port}"
    (folder / "Caddyfile").write_text(text.replace("admin off", ports))
    env = {"WHATSIT_DOMAIN": "localhost", "XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    caddy = program("caddy")
    subprocess.run([caddy, "validate", "--config", ROOT / "docker/Caddyfile"], env=env, check=True)
    with subprocess.Popen([caddy, "run"], cwd=folder, env=env) as process:
        try:
            yield ssl.create_default_context(cafile=folder / "caddy/pki/authorities/local/root.crt")
        finally:
            process.kill()


def is_ready(http):
    with suppress(httpx2.TransportError):
        return http.get("/readyz").status_code == 200


def test_replicas_behind_the_proxy_serve_one_user_and_outlive_a_loss(tmp_path, serve, start_redis, drawn):
    port = free_port()
    services = compose("replicas", WHATSIT_DOMAIN=f"localhost:{port}")["services"]
    redis = start_redis(**redis_options(services["redis"]["command"]))
    url = services["whatsit"]["environment"]["WHATSIT_PUBLIC_URL"]
    replicas = [serve(redis_url=redis.url, public_url=url, api_key=None) for _ in range(2)]
    key = replicas[0].key
    assert replicas[1].run("link").stdout == f"https://localhost:{port}/#token={key}\n"

    with ExitStack() as stack:
        trust = stack.enter_context(proxy(tmp_path, port, replicas))
        signed = {"Authorization": f"Bearer {key}"}
        http = stack.enter_context(
            httpx2.Client(base_url=url, verify=trust, headers=signed, timeout=120, trust_env=False)
        )
        until(lambda: is_ready(http))
        assert http.get("/").status_code == 200
        assert http.get("/metrics").status_code == 404
        for name in ("box", "cup"):
            video = (drawn / f"videos/teach/{name}/0.mp4").read_bytes()
            assert http.post("/users/ada/objects", data={"name": name}, files={"files": video}).status_code == 201
        frame = http.get("/users/ada/objects/{id}/examples/{examples[0][id]}/thumbnail".format(**_cup(http))).content

        def seen():
            address = f"wss://localhost:{port}/users/ada/stream"
            with connect(address, ssl=trust, origin=url, proxy=None, open_timeout=60) as stream:
                stream.send(json.dumps({"type": "auth", "token": key}))
                assert json.loads(stream.recv(60)) == {"type": "ready"}
                stream.send(frame)
                return json.loads(stream.recv(60))["object"]

        assert [seen(), seen()] == ["cup", "cup"]
        assert all(replica.metric("whatsit_frame_seconds_count") for replica in replicas)
        replicas[0].kill()
        redis.kill()
        redis.start()
        until(lambda: is_ready(http))
        assert [seen(), seen()] == ["cup", "cup"]


def _cup(http):
    return next(thing for thing in http.get("/users/ada/objects").json()["objects"] if thing["name"] == "cup")

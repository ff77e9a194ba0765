"""`whatsit watch`, on a camera that serves MJPEG over loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.servers import free_port, until

PASSWORD = "hunter2"


class Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] != f"Basic {b64encode(f'admin:{PASSWORD}'.encode()).decode()}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            return self.end_headers()
        if not self.server.picture:
            return self.send_error(503)
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(ConnectionError):
            while picture := self.server.picture:
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
                self.wfile.write(head.encode() + picture + b"\r\n")
                time.sleep(0.04)

    def log_message(self, *_):
        pass


@pytest.fixture
def camera():
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        server.picture, server.url = None, f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}/video"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.picture = None
        server.shutdown()


@contextmanager
def running(command, env, log):
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_tells_each_event_once_through_losses_of_the_camera_and_the_server(serve, camera, stills, tmp_path):
    server, log = serve("default"), tmp_path / "printed"
    for name, photo in stills.items():
        server.teach("ann", name, photo)

    def events():
        return [(one["type"], one["name"]) for one in map(json.loads, re.findall(r"^{.*}$", log.read_text(), re.M))]

    command = [sys.executable, "-m", "whatsit", "watch", "ann", camera.url, "--place", "hall", "--fps", "20", "--json"]
    with running(command, server.env, log) as process:
        until(lambda: "No pictures from the camera" in log.read_text())
        camera.picture = stills["cup"].read_bytes()
        until(lambda: events() == [("appeared", "cup")])

        def is_resting():
            before = server.metric("whatsit_frame_seconds_count")
            time.sleep(3)
            return 0 < server.metric("whatsit_frame_seconds_count") - before <= 3

        until(is_resting)
        server.stop()
        camera.picture = None
        server.start()
        camera.picture = stills["box"].read_bytes()
        until(lambda: sorted(events()) == [("appeared", "box"), ("appeared", "cup"), ("gone", "cup")], 120)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert [kept["last_seen"]["place"] for kept in server.objects("ann")] == ["hall", "hall"]
    assert PASSWORD not in log.read_text() and "Traceback" not in log.read_text()


def test_a_mistyped_address_is_not_repeated(shell, owner):
    assert PASSWORD not in shell("whatsit", "watch", owner.id, f"rstp://admin:{PASSWORD}@camera", status=1).stderr


def test_the_recipe_sends_events_to_a_broker(server, me, drawn, stills, tmp_path):
    publisher = shutil.which("mosquitto_pub")
    broker = publisher and shutil.which("mosquitto", path=f"{os.environ['PATH']}:{Path(publisher).parents[1]}/sbin")
    if not (broker and shutil.which("jq")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Mosquitto or jq is not installed")
    me.teach('my "cup"', stills["cup"])
    port, log = str(free_port()), tmp_path / "received"
    recipe = re.findall(r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/watching.md").read_text(), re.S)[-1]
    env = server.env | {"BROKER": "127.0.0.1", "PORT": port, "CAMERA": str(drawn / "videos/later/cup.mp4")}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    with running([broker, "-v", "-p", port], env, tmp_path / "broker"):
        until(lambda: "running" in (tmp_path / "broker").read_text())
        with running(["mosquitto_sub", "-h", "127.0.0.1", "-p", port, "-t", "#", "-F", "%j"], env, log):
            until(lambda: "SUBACK" in (tmp_path / "broker").read_text())
            subprocess.run(["sh", "-ec", recipe.replace(" ann ", f" {me.id} ")], env=env, check=True, timeout=120)
            until(lambda: log.read_text().count("\n") == 2)
    config, event = map(json.loads, log.read_text().splitlines())
    entity = json.loads(config["payload"])
    assert event["topic"] == entity["state_topic"] and "appeared" in entity["event_types"]
    assert json.loads(event["payload"]) == {"event_type": "appeared", "thing": 'my "cup"'}

import subprocess
import sys

import pytest

from tests.servers import Server, until
from tests.service.kit import ask, bearer, names
from whatsit.model.checkpoint import Checkpoint, Description
from whatsit.service.local import find_server

# Runs first in every Python process of the server, and notes each name looked up and each address connected to.
WATCHER = """
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, arguments, file=open({log!r}, "a"))
        raise OSError("no network")

sys.addaudithook(note)
print("watching", file=open({log!r}, "a"))
"""


def test_help_imports_nothing_heavy():
    code = "import sys\nfrom whatsit.service.cli import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    words = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())
    assert {"serve", "teach", "recognize", "backup"} <= words
    assert not words & {"numpy", "pydantic", "fastapi", "cv2", "torch", "redis"}


def test_what_stops_a_start_is_one_clear_line(server, start_redis, tmp_path):
    fresh = Server(tmp_path)
    for arguments, message in [
        (["--port", "many"], "--port (WHATSIT_PORT)"),
        (["--port", server.settings["port"]], "Choose another --host or --port"),
        (["--redis-url", start_redis(appendonly="no").url], "appendonly yes"),
        (["--checkpoint", tmp_path / "missing"], "missing"),
    ]:
        result = fresh.run("serve", *arguments)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert message in result.stderr


@pytest.mark.parametrize("checkpoint", ["baseline", "default"])
def test_a_warm_service_connects_to_nothing_and_has_no_torch(serve, request, tmp_path, photos, checkpoint):
    request.getfixturevalue("server" if checkpoint == "baseline" else "default_server")  # Fills the caches.
    (tmp_path / "sitecustomize.py").write_text(WATCHER.format(log=str(tmp_path / "log")))
    env = dict.fromkeys(["CI", "OPENVINO_TELEMETRY_OPTOUT", "HF_HUB_OFFLINE"]) | {"PYTHONPATH": str(tmp_path)}
    server = serve(checkpoint, env=env, device="cpu")
    server.teach("ann", "bag", *photos["bag"])
    with server.stream("ann") as stream:
        assert ask(stream, photos["bag"][0])["candidates"][0]["name"] == "bag"
    with open(f"/proc/{server.process.pid}/maps") as maps:  # noqa: PTH123
        assert "libtorch" not in maps.read()
    assert server.stop() == 0
    assert set((tmp_path / "log").read_text().splitlines()) == {"watching"}


def test_a_made_key_is_private_found_by_commands_and_moves_to_redis(serve, start_redis, monkeypatch, photos):
    server = serve(api_key=None, public_url="https://whatsit.example/")
    key, token = server.key, server.token("ann")["token"]
    assert f"https://whatsit.example/#token={key}\n" in server.log.read_text()
    holders = [path for path in server.folder.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]
    assert [path.stat().st_mode & 0o077 for path in holders if path != server.log] == [0, 0]

    for name in ("URL", "PORT", "API_KEY", "DATA_DIR"):
        monkeypatch.delenv(f"WHATSIT_{name}", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", server.env["XDG_STATE_HOME"])
    assert find_server() == (server.url, key)
    assert find_server(server.url.replace("127.0.0.1", "localhost") + "/")[1] == key
    assert find_server(server.url.replace("127.0.0.1", "other.example"))[1] is None
    assert find_server(key="given") == (server.url, "given")

    server.teach("ann", "bag", *photos["bag"])
    before = server.objects("ann"), server.recognize("ann", photos["can"][0])
    server.stop()
    assert find_server() == ("http://127.0.0.1:8000", None)
    redis = start_redis()
    assert "Users copied to Redis: 1" in server.run("migrate", "--redis-url", redis.url).stdout
    server.start(redis_url=redis.url, data_dir=server.folder / "unused")
    assert (server.objects("ann"), server.recognize("ann", photos["can"][0])) == before
    assert server.key == key
    assert server.http.get("/me", headers=bearer(token)).json()["user"] == "ann"
    assert not (server.folder / "unused").exists()


def test_backup_and_restore_between_the_stores(serve, start_redis, tmp_path, photos):
    on_sqlite, on_redis = serve(), serve(redis_url=start_redis().url)
    for user in ("ann", "鍵}"):
        on_sqlite.teach(user, "bag", *photos["bag"])
    on_sqlite.post("/users/ann/corrections", photos["can"][0], field="file")
    token, wanted = on_sqlite.token("ann")["token"], on_sqlite.objects("ann")

    assert on_sqlite.run("backup", tmp_path / "first").stdout.endswith(": 2\n")
    assert on_redis.run("restore", tmp_path / "first").stdout.endswith(": 2\n")
    assert on_redis.run("backup", tmp_path / "second").returncode == 0
    assert sorted((path.name, path.stat().st_mode & 0o077) for path in tmp_path.iterdir()) == [
        ("first", 0),
        ("second", 0),
    ]
    assert (tmp_path / "first").read_bytes()[18:20] == b"\1\1"  # Not in WAL mode, which needs a writable folder.
    assert "exists" in on_redis.run("backup", tmp_path / "first").stderr

    on_sqlite.http.delete("/users/鍵}")
    on_sqlite.teach("ann", "later", photos["bear"][0])
    assert "--replace" in on_sqlite.run("restore", tmp_path / "second").stderr
    assert (names(on_sqlite, "ann"), names(on_sqlite, "鍵}")) == (["bag", "later"], [])
    assert on_sqlite.run("restore", "--replace", tmp_path / "second").returncode == 0
    for server in (on_sqlite, on_redis):
        assert (server.objects("ann"), names(server, "鍵}")) == (wanted, ["bag"])
        assert server.recognize("ann", photos["can"][0])["object"] is None
        assert server.http.get("/users/ann/objects", headers=bearer(token)).status_code == 200
        assert server.metric("whatsit_reencoded_total") == 0
    assert "not a database" in on_sqlite.run("restore", photos["bag"][0]).stderr
    assert "There is no" in on_sqlite.run("backup", tmp_path / "third", "--data-dir", tmp_path / "typo").stderr


def test_another_checkpoint_relearns_from_kept_frames_and_switching_back_costs_nothing(serve, tmp_path, photos):
    def ranked(server, user):
        return [(c["name"], c["confidence"]) for c in server.recognize(user, photos["bear"][1])["candidates"]]

    first = serve()
    Checkpoint(Description(input_size=128)).save(tmp_path / "smaller.safetensors")
    second = serve(tmp_path / "smaller.safetensors", data_dir=first.settings["data_dir"])
    for server, user in [(first, "lazy"), (first, "ahead"), (second, "taught-afresh")]:
        for name in ("bag", "bear"):
            server.teach(user, name, photos[name][0])
    before = ranked(first, "lazy")
    assert ranked(second, "lazy") == ranked(second, "taught-afresh") != before
    rebuilt = second.metric("whatsit_reencoded_total")
    assert rebuilt == 2
    assert second.run("reencode").stdout.endswith(": 2\n")
    assert ranked(second, "ahead") == ranked(second, "lazy")
    assert second.metric("whatsit_reencoded_total") == rebuilt
    first.kill()
    assert ranked(first.start(), "lazy") == before
    assert first.metric("whatsit_reencoded_total") == 0


def test_a_server_that_cannot_say_none_says_so(server, default_server):
    until(lambda: 'can\'t say "none" or "where"' in server.log.read_text())
    assert "none" not in default_server.log.read_text()

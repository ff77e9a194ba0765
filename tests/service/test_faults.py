import json
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest
from PIL import Image

from benchmarks.serving.kills import VICTIMS, survive_kills
from tests.servers import until
from tests.service.kit import HeldUpload, ask, close_code, encoded, names, raw_socket, refusal
from whatsit.model.media.reading import read_frames


@pytest.fixture
def serve(serve):
    return partial(serve, "default")


def test_two_videos_taught_survive_a_kill_and_are_named_in_a_stream(serve, drawn):
    server = serve()
    for name in ("box", "cup"):
        server.teach("ann", name, drawn / "videos" / "teach" / name / "0.mp4")
    workers = psutil.Process(server.process.pid).children()
    server.kill()
    server.start()
    until(lambda: not any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers))
    for name in ("box", "cup"):
        frames = list(read_frames(drawn / "videos" / "later" / f"{name}.mp4", 640))[:20]
        with server.stream("ann") as stream:
            said = [ask(stream, encoded(Image.fromarray(frame), "JPEG"))["object"] for frame in frames]
        assert said[-1] == name and set(said) <= {name, None}


@pytest.mark.parametrize("victim", VICTIMS)
def test_kills_during_teaching_lose_nothing_acknowledged(victim, tmp_path, photos):
    outcome = survive_kills(victim, 2, tmp_path, photos["bag"])
    assert outcome.acknowledged >= 2
    assert (outcome.lost, outcome.broken) == (0, 0)


def test_redis_away_stalled_and_full(serve, start_redis, user, photos):
    redis = start_redis()
    server, photo = serve(redis_url=redis.url), photos["bag"][0]
    bag = server.teach(user, "bag", photo)

    with server.stream(user) as stream:
        redis.kill()
        assert close_code(stream) == 1013
    for response in (server.http.get("/readyz"), server.post(f"/users/{user}/objects", photo, name="a")):
        assert (refusal(response), response.headers["retry-after"]) == ((503, "store_unavailable"), "2")
    assert server.http.get("/healthz").status_code == 200
    redis.start()
    assert names(server, user) == ["bag"]

    redis.process.send_signal(signal.SIGSTOP)
    assert refusal(server.http.get(f"/users/{user}/objects")) == (503, "store_unavailable")
    redis.process.send_signal(signal.SIGCONT)

    can = server.teach(user, "can", *photos["can"])
    token = server.token(user)
    redis.client.config_set("maxmemory", 1)
    assert refusal(server.post(f"/users/{user}/objects", photo, name="a")) == (507, "store_full")
    for path in (f"objects/{can['id']}/examples/{can['examples'][0]['id']}", f"tokens/{token['id']}"):
        assert server.http.delete(f"/users/{user}/{path}").status_code == 204
    assert server.recognize(user, photo)["object_id"] == bag["id"]
    assert server.http.delete(f"/users/{user}").status_code == 204


def test_a_full_disk_gives_an_error_and_no_damage(serve, user, photos, data):
    """A limit on the size of files stands in for the disk."""
    server, photo = serve(), photos["bag"][0]
    server.teach(user, "bag", photo)
    before = server.http.get(f"/users/{user}/export").content
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (400_000, resource.RLIM_INFINITY))
    assert refusal(server.post(f"/users/{user}/objects", *[photo] * 12, name="many")) == (507, "store_full")
    for size in (500_000, 2_000_000):
        assert refusal(server.post(f"/users/{user}/objects", bytes(size), name="large")) == (507, "disk_full")
    assert server.recognize(user, photo)["object"] == "bag"
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (10_000, resource.RLIM_INFINITY))
    assert refusal(server.http.get(f"/users/{user}/export")) == (507, "disk_full")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert len(server.http.get(f"/users/{user}/export").content) == len(before)
    server.teach(user, "can", photos["can"][0])
    server.kill()
    assert names(server.start(), user) == ["bag", "can"]


def test_two_replicas_at_once_lose_no_write(pair, user, photos):
    photo, path = photos["bag"][0], f"/users/{user}/objects"
    grown, renamed, deleted = (pair[0].teach(user, name, photo)["id"] for name in ("grown", "old", "deleted"))
    jobs = [
        *(lambda r=r, n=n: r.post(path, photo, name=f"new {n}") for n, r in enumerate(list(pair) * 2)),
        *(lambda r=r: r.post(f"{path}/{grown}/examples", photo) for r in list(pair) * 2),
        *(lambda r=r: r.post(path, photo, name="contested") for r in pair),
        lambda: pair[0].http.patch(f"{path}/{renamed}", json={"name": "renamed"}),
        lambda: pair[1].http.patch(f"{path}/{grown}", json={"name": "bigger"}),
        lambda: pair[1].http.delete(f"{path}/{deleted}"),
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        statuses = [response.status_code for response in pool.map(lambda job: job(), jobs)]
    assert sorted(statuses) == [200, 200, *[201] * 9, 204, 409]
    wanted = {"bigger": 5, "renamed": 1, "contested": 1} | {f"new {n}": 1 for n in range(4)}
    for replica in pair:
        assert {kept["name"]: len(kept["examples"]) for kept in replica.objects(user)} == wanted


def test_replicas_on_a_cluster_share_a_key_and_outlast_a_node(serve, cluster, photos):
    one, other = (serve(redis_url=node.url, api_key=None) for node in cluster[:2])
    assert one.key == other.key
    users = [f"{{cluster}}-{n}" for n in range(9)]
    for user in users:
        one.teach(user, "bag", photos["bag"][0])
    assert all(node.client.keys("whatsit:user:*") for node in cluster)
    assert [entry["id"] for entry in other.http.get("/users").json()["users"]] == users

    cluster[1].kill()
    statuses = {other.http.get(f"/users/{user}/objects").status_code for user in users}
    assert 503 in statuses <= {200, 503}
    cluster[1].start()
    until(lambda: all(other.http.get(f"/users/{user}/objects").status_code == 200 for user in users))
    for user in users:
        assert other.recognize(user, photos["bag"][0])["object"] == "bag"
        assert one.http.delete(f"/users/{user}").status_code == 204


def test_a_decoder_that_dies_costs_no_later_request(default_server, user, photos):
    server = default_server
    for worker in psutil.Process(server.process.pid).children():
        worker.kill()
        until(lambda worker=worker: worker.status() == psutil.STATUS_ZOMBIE)
    assert len(server.teach(user, "bag", *photos["bag"])["examples"]) == 2


def test_a_decoder_that_hangs_costs_only_its_request(serve, user, photos):
    server, photo = serve(decode_seconds=3, decoders=1), photos["bag"][0]
    (worker,) = psutil.Process(server.process.pid).children()
    worker.suspend()
    with ThreadPoolExecutor() as pool, server.stream(user) as stream:
        stuck = pool.submit(server.post, f"/users/{user}/objects", photo, name="bag")
        assert ask(stream, photo)["type"] == "answer"
        assert refusal(stuck.result()) == (422, "decoding_timed_out")
    until(lambda: server.post(f"/users/{user}/objects", photo, name="bag").status_code == 201)


def test_sigterm_finishes_uploads_and_closes_streams(serve, user, photos):
    server = serve()
    with (
        server.stream(user) as stream,
        HeldUpload(server, f"/users/{user}/objects", photos["bag"][0], name="bag") as upload,
    ):
        server.process.terminate()
        assert close_code(stream) == 1012
        with pytest.raises(ConnectionRefusedError):
            raw_socket(server)
        assert upload.finish().status_code == 201
    assert server.process.wait(60) == 0
    lines = [json.loads(line) for line in server.log.read_text().splitlines()[1:]]
    assert {line["level"] for line in lines} == {"info"}
    assert [path.name for path in server.settings["data_dir"].iterdir()] == ["whatsit.sqlite"]

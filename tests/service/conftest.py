from contextlib import ExitStack

import pytest

from tests.servers import S3, Redis, Server, redis_cluster


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as started:
        yield started


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as started:
        yield started


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with redis_cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


@pytest.fixture(scope="session")
def sqlite_pair(server, tmp_path_factory):
    shared = {name: server.settings[name] for name in ("data_dir", "api_key")}
    with Server(tmp_path_factory.mktemp("twin"), **shared) as twin:
        yield server, twin


@pytest.fixture(scope="session")
def redis_pair(shared_redis, tmp_path_factory):
    with ExitStack() as stack:
        folders = [tmp_path_factory.mktemp("replica") for _ in range(2)]
        yield [stack.enter_context(Server(folder, redis_url=shared_redis.url, api_key=None)) for folder in folders]


@pytest.fixture(params=["sqlite", "redis"])
def pair(request):
    """Two replicas on one store."""
    return request.getfixturevalue(f"{request.param}_pair")


@pytest.fixture
def service(pair):
    """A server on each store in turn."""
    return pair[0]


@pytest.fixture(scope="session")
def photos(drawn):
    """Two photos each of things that look nothing alike."""
    names = {"bag": "keys", "bear": "toy", "can": "atlas", "bowl": "ball"}
    return {name: sorted((drawn / "things" / folder).iterdir()) for name, folder in names.items()}


@pytest.fixture(scope="session")
def video(drawn):
    return drawn / "videos" / "later" / "cup.mp4"

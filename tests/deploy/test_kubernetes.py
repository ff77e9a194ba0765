import subprocess

import httpx2
import pytest
import yaml

from tests.deploy.tools import ROOT, program, redis_options
from whatsit.service.settings import Settings
from whatsit.service.store.redis_checks import NEEDED


@pytest.fixture(scope="module")
def pods():
    rendered = subprocess.check_output([program("kubectl"), "kustomize", ROOT / "docker/kubernetes"])
    workloads = [item for item in yaml.safe_load_all(rendered) if item["kind"] in ("Deployment", "StatefulSet")]
    return {item["metadata"]["name"]: item["spec"]["template"]["spec"] for item in workloads}


def test_probes_need_no_secret(pods, server):
    (container,) = pods["whatsit"]["containers"]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert httpx2.get(server.url + container[probe]["httpGet"]["path"], trust_env=False).status_code == 200


def test_the_service_gets_real_settings_and_time_to_drain(pods):
    (container,) = pods["whatsit"]["containers"]
    names = {entry["name"] for entry in container["env"] if entry["name"].startswith("WHATSIT_")}
    assert {name.removeprefix("WHATSIT_").lower() for name in names} <= set(Settings.model_fields)
    assert pods["whatsit"]["enableServiceLinks"] is False
    assert pods["whatsit"]["terminationGracePeriodSeconds"] > Settings.model_fields["shutdown_seconds"].default + 5


def test_redis_is_one_that_the_service_accepts(pods):
    options = redis_options(pods["redis"]["containers"][0]["args"])
    assert {name: options[name] for name in NEEDED} == {name: value for name, (value, _) in NEEDED.items()}

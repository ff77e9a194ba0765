import pytest

from tests.deploy.tools import ROOT, compose
from whatsit.service.settings import Settings


def test_only_the_page_is_published_and_only_on_localhost():
    config = compose(WHATSIT_PORT="9000")
    whatsit, redis = config["services"]["whatsit"], config["services"]["redis"]
    assert [(port["host_ip"], port["published"], port["target"]) for port in whatsit["ports"]] == [
        ("127.0.0.1", "9000", 8000)
    ]
    assert whatsit["environment"]["WHATSIT_PUBLIC_URL"] == "http://localhost:9000"
    assert whatsit["environment"]["WHATSIT_PORT"] == "8000"
    assert "ports" not in redis
    assert all(config["networks"][name]["internal"] for name in redis["networks"])
    assert [(volume["source"], volume["target"]) for volume in redis["volumes"]] == [("redis", "/data")]


@pytest.mark.parametrize("overlays", [(), ("gpu",), ("replicas",), ("gpu", "replicas")])
def test_overlays_combine(overlays):
    services = compose(*overlays)["services"]
    whatsit = services["whatsit"]
    assert f" AS {'gpu' if 'gpu' in overlays else 'cpu'}\n" in (ROOT / whatsit["build"]["dockerfile"]).read_text()
    assert whatsit["build"]["target"] == ("gpu" if "gpu" in overlays else "cpu")
    assert {name.removeprefix("WHATSIT_").lower() for name in whatsit["environment"]} <= set(Settings.model_fields)
    assert [name for name in services if services[name].get("ports")] == [
        "proxy" if "replicas" in overlays else "whatsit"
    ]

import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from tests.service.kit import refusal


def test_the_page_and_the_docs_load_only_from_this_host(server):
    for path in ("/", "/docs"):
        page = server.http.get(path)
        assert "http" not in page.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
        loaded = re.findall(r'<(?:script|link)[^>]*(?:src|href)="([^"]+)"', page.text)
        assert loaded
        for address in loaded:
            assert "//" not in address
            assert server.http.get(address).status_code == 200


def test_unknown_routes_and_methods_are_problems(server):
    assert refusal(server.http.get("/nothing")) == refusal(server.http.get("/static/nothing")) == (404, "not_found")
    assert refusal(server.http.put("/users/ann/objects")) == (405, "method_not_allowed")


def test_a_link_becomes_a_qr_code(server):
    link = f"https://whatsit.example/#token={server.token('qr')['token']}"
    response = server.http.post("/qr", json={"text": link})
    assert (response.headers["content-type"], response.headers["cache-control"]) == ("image/svg+xml", "no-store")
    # The drawing is one path of relative moves and horizontal strokes.
    modules, x, y = np.full((80, 80), 255, np.uint8), 0.0, 0.0
    strokes = re.findall(r'd="([^"]+)"', response.text)[-1]
    for across, down, length in re.findall(r"[Mm](-?[\d.]+) (-?[\d.]+)h(\d+)", strokes):
        x, y = x + float(across), y + float(down)
        modules[int(y), int(x) : int(x) + int(length)] = 0
        x += int(length)
    assert cv2.QRCodeDetector().detectAndDecode(np.kron(modules, np.ones((8, 8), np.uint8)))[0] == link


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(serve, photos, tmp_path):
    server = serve()
    kept = server.teach("ann", "bag", *photos["bag"])
    config = f"""
        [[operations]]
        include-method = ["GET", "POST", "PATCH"]
        parameters = {{ "path.object_id" = "{kept["id"]}" }}
    """
    (tmp_path / "schemathesis.toml").write_text(config)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--checks", checks]
    options = ["-H", f"Authorization: Bearer {server.key}", "--max-examples", "10", "--seed", "1", "--no-color"]
    options += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
    result = subprocess.run([*command, *options], capture_output=True, text=True, cwd=tmp_path, timeout=600)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr
    assert '"error"' not in server.log.read_text()

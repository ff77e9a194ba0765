"""The browser example in the docs, served from another origin."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect


def test_the_browser_example_names_the_cup(browser, serve, drawn, tmp_path):
    (code,) = re.findall(r"```html\n(.*?)```", (Path(__file__).parents[2] / "docs/client.md").read_text(), re.DOTALL)
    assert len(code.splitlines()) <= 30
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{site.server_port}"
        server = serve(checkpoint="baseline", allowed_origins=origin)
        for name in ("box", "cup"):
            server.teach("ann", name, drawn / f"videos/teach/{name}/0.mp4")
        (tmp_path / "index.html").write_text(code.replace("127.0.0.1:8000", server.url.removeprefix("http://")))

        page = browser.new_page(permissions=["camera"])
        page.goto(origin)
        page.get_by_label("Token").fill(server.http.post("/users/ann/tokens").json()["token"])
        page.get_by_role("button").click()
        expect(page.get_by_role("status")).to_have_text("cup")
        page.close()
        site.shutdown()

"""What the page's tests share."""

import json
import re

from playwright.sync_api import expect

DELAYS = ("The server is not answering", "The camera is paused")

# The server applies the next write, and the page never hears of it.
LOSE_NEXT_REPLY = """() => {
    const { open } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.open = function (method, path) {
        if (method !== "GET") {
            XMLHttpRequest.prototype.open = open;
            Object.defineProperty(this, "status", { value: 0 });
        }
        open.call(this, method, path);
    };
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def teaching(visit, server, user, name, files, **options):
    page = visit(server, user, **options)
    go(page, "Teach")
    page.get_by_label("What do you call it?").fill(name)
    page.get_by_label("Choose or drop").set_input_files(files)
    return page


def counts(server, user):
    return {one["name"]: len(one["examples"]) for one in server.objects(user)}


def hold(page, pattern):
    """Keeps back the requests that match, and returns the list in which they wait."""
    held = []
    page.route(pattern, lambda route: route.continue_() if route.request.method == "GET" else held.append(route))
    return held


def wait_for(page, condition):
    for _ in range(900):
        if condition():
            return
        page.wait_for_timeout(100)
    raise AssertionError("it never happened")


class Script:
    """Stands in for the stream, and answers every frame with the sought thing at `box`, and any `others`."""

    def __init__(self, box, confidence=0.9):
        self.box, self.confidence, self.others, self.silent = box, confidence, [], False

    def __call__(self, page):
        page.route_web_socket(re.compile("/stream$"), self.connect)

    def connect(self, socket):
        def reply(message):
            if isinstance(message, bytes):
                found = {"id": self.find or "cup", "name": "cup", "present": bool(self.box), "box": self.box}
                candidates = [found | {"confidence": self.confidence}, *self.others]
                if not self.silent:
                    socket.send(json.dumps({"type": "answer", "frame": 0, "candidates": candidates, "advice": []}))
            elif (sent := json.loads(message))["type"] == "auth":
                socket.send('{"type": "ready"}')
            else:
                self.find = sent["find"]

        socket.on_message(reply)

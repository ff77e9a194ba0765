import json
import re
from urllib.parse import quote

import pytest

from tests.servers import until
from tests.service.kit import HeldUpload, bearer, close_code, names, raw_socket, read_response, refusal, tell


def guarded_routes(server):
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        yield from ((method, path) for method in methods if path not in ("/healthz", "/readyz", "/metrics", "/pair"))


def test_every_route_needs_a_secret_and_a_token_opens_one_user(server, user, photos):
    server.teach(user, "bag", photos["bag"][0])
    stranger = server.token(f"{user}-2")["token"]
    forged = server.token(user)["token"].partition(".")[0] + "." + stranger.partition(".")[2]
    routes = list(guarded_routes(server))
    assert len(routes) > 20
    for method, pattern in routes:
        path = re.sub(r"{\w+}", "x", pattern.replace("{user}", user))
        for header in ("", "Bearer wrong", f"Basic {server.key}", f"Bearer {forged}", b"Bearer wt_\xff.\xfe"):
            response = server.http.request(method, path, headers={"Authorization": header})
            assert (refusal(response)[0], response.headers["www-authenticate"]) == (401, "Bearer"), path
        if path.startswith("/users"):
            assert refusal(server.http.request(method, path, headers=bearer(stranger)))[0] == 403, path
    assert names(server, user) == ["bag"]


def test_a_member_manages_their_devices_and_a_guest_does_not(server, user):
    member, guest = server.token(user, label="phone"), server.token(user, expires_in=600)
    own = bearer(member["token"])
    assert server.http.get("/me", headers=own).json() == {"user": user, "operator": False}
    assert server.http.get("/me").json() == {"user": None, "operator": True}
    assert refusal(server.http.post(f"/users/{user}/tokens", headers=own)) == (403, "operator_only")
    for method, path in [("POST", "/codes"), ("GET", "/tokens"), ("DELETE", f"/tokens/{member['id']}"), ("DELETE", "")]:
        response = server.http.request(method, f"/users/{user}{path}", headers=bearer(guest["token"]))
        assert refusal(response) == (403, "guest_not_allowed")
    assert server.http.delete(f"/users/{user}/tokens/{guest['id']}", headers=own).status_code == 204
    listed = {key: member[key] for key in member if key != "token"} | {"current": True}
    assert server.http.get(f"/users/{user}/tokens", headers=own).json() == {"tokens": [listed]}


def test_odd_ids_stay_apart(service, user):
    ids = [user + suffix for suffix in ("", " ", "}", "{x}", ":objects", "*", "%2F", "?a#b", "é", "e\u0301", "\\..")]
    tokens = [service.token(id_)["token"] for id_ in ids]
    for owner, token in zip(ids, tokens, strict=True):
        opened = [i for i in ids if service.http.get(f"/users/{quote(i)}/objects", headers=bearer(token)).is_success]
        assert opened == [owner]
    for escaped in (f"{user}%2Fobjects", f"{user}%0A", f"{user}%FF", "x" * 129):
        assert refusal(service.http.get(f"/users/{escaped}/objects")) == (422, "invalid_user")


def test_a_revoked_token_ends_its_streams_and_uploads_on_every_replica(pair, user, photos):
    one, other = pair
    token, kept = one.token(user), one.token(user)
    upload = HeldUpload(other, f"/users/{user}/objects", photos["bag"][0], token["token"], name="bag")
    with upload, other.stream(user, token["token"]) as stream:
        assert one.http.delete(f"/users/{user}/tokens/{token['id']}").status_code == 204
        assert refusal(other.http.get("/me", headers=bearer(token["token"]))) == (401, "invalid_token")
        assert close_code(stream) == 4401
        assert refusal(upload.finish()) == (401, "invalid_token")
    assert other.http.get(f"/users/{user}/objects", headers=bearer(kept["token"])).json() == {"objects": []}


@pytest.mark.parametrize(
    "given",
    [
        {"json": {"expires_in": 0.5}},
        {"data": {"expires_in": "0.5"}},
        {"params": {"expires_in": "0.5"}},
        {"content": '{"expires_in": 0.5}', "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
    ],
)
def test_an_expiry_holds_however_it_is_sent(server, user, given):
    token = server.http.post(f"/users/{user}/tokens", **given).json()
    assert token["expires_at"]
    until(lambda: server.http.get("/me", headers=bearer(token["token"])).status_code == 401)
    assert server.http.get(f"/users/{user}/tokens").json() == {"tokens": []}


def test_a_misspelt_expiry_is_refused(server, user):
    assert refusal(server.http.post(f"/users/{user}/tokens", json={"expires": 5})) == (422, "invalid_request")
    assert server.http.post(f"/users/{user}/tokens").json()["expires_at"] is None


def test_access_is_checked_before_the_body_is_read(server, user):
    with raw_socket(server) as connection:
        connection.sendall(
            f"POST /users/{user}/objects HTTP/1.1\r\nHost: x\r\nContent-Length: 500000000\r\n\r\n".encode()
        )
        assert refusal(read_response(connection)) == (401, "missing_token")


def test_a_client_that_sends_all_before_reading_sees_the_refusal(server, user):
    with raw_socket(server) as connection:
        head = (
            f"POST /users/{user}/objects HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: 20000000\r\n\r\n"
        )
        connection.sendall(head.encode() + bytes(20_000_000))
        assert refusal(read_response(connection)) == (401, "missing_token")


def test_signing_in_to_a_stream(server, user):
    token = server.token(user)["token"]
    with server.socket(user, origin=server.url) as stream:
        tell(stream, type="auth", token=token)
        assert json.loads(stream.recv(60)) == {"type": "ready"}
    right, wrong = (json.dumps({"type": "auth", "token": secret}) for secret in (token, "wrong"))
    for id_, origin, first, code in [
        (user, None, wrong, 4401),
        (user, None, b"a frame", 4401),
        (user, None, '{"type": "reset"}', 4401),
        (f"{user}-2", None, right, 4403),
    ]:
        with server.socket(id_, origin=origin) as stream:
            stream.send(first)
            assert close_code(stream) == code
    with server.socket(user, origin="https://other.example", additional_headers=bearer(token)) as stream:
        assert close_code(stream) == 4403
    assert (
        "access-control-allow-origin" not in server.http.get("/me", headers={"Origin": "https://other.example"}).headers
    )


def test_no_secret_or_user_is_logged_counted_or_stored(server, user):
    token = server.token(user)["token"]
    response = server.http.get(
        f"/users/{user}/objects?token={token}", headers=bearer(token) | {"X-Request-Id": "mine-1"}
    )
    with server.stream(user, token):
        pass
    assert response.headers["x-request-id"] == "mine-1"
    line = until(lambda: next((line for line in server.log.read_text().splitlines() if "mine-1" in line), None))
    assert json.loads(line).items() >= {"route": "/users/{user}/objects", "status": 200, "request_id": "mine-1"}.items()
    counted = server.http.get("/metrics").text
    assert 'whatsit_requests_total{method="GET",route="/users/{user}/objects",status="200"}' in counted
    assert not any(text in server.log.read_text() + counted for text in (token, server.key, user))
    stored = b"".join(path.read_bytes() for path in server.settings["data_dir"].iterdir())
    assert token.partition(".")[2].encode() not in stored
    assert server.key.encode() not in stored

"""Pairing codes, `whatsit invite`, and the page's cookie."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.service.kit import bearer, refusal
from whatsit.service.errors import TooMany
from whatsit.service.library.pairing import GUESSES_OF_ALL, Guesses

WRONG = (401, "invalid_code")


def code_for(server, user, secret=None, **body):
    return server.http.post(f"/users/{user}/codes", json=body, headers=bearer(secret or server.key)).json()["code"]


def trade(server, code, **headers):
    return server.http.post("/pair", json={"code": code}, headers={"Authorization": ""} | headers)


def test_a_code_is_good_once_on_any_replica(pair, user):
    made = pair[0].http.post(f"/users/{user}/codes", json={"label": "phone"}).json()
    assert len(made["code"]) <= 14 and made["user"] == user
    assert 0 < (datetime.fromisoformat(made["expires_at"]) - datetime.now(UTC)).total_seconds() <= 600
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(trade, [*pair] * 3, [f" {made['code'].replace('-', ' ')} "] * 6))
    (paired,) = (reply.json() for reply in replies if reply.status_code == 201)
    assert pair[1].http.get("/me", headers=bearer(paired["token"])).json()["user"] == paired["user"] == user
    assert [one["label"] for one in pair[0].http.get(f"/users/{user}/tokens").json()["tokens"]] == ["phone"]


def test_a_retry_gets_the_same_token_and_does_not_undo_its_revoking(server, user):
    code, key = code_for(server, user, expires_in=60), {"Idempotency-Key": "one"}
    assert (paired := trade(server, code, **key).json()) == trade(server, code, **key).json()
    (token,) = server.http.get(f"/users/{user}/tokens").json()["tokens"]
    assert token["expires_at"]
    server.http.delete(f"/users/{user}/tokens/{token['id']}")
    trade(server, code, **key)
    assert server.http.get("/me", headers=bearer(paired["token"])).status_code == 401


def test_a_code_ends_with_the_token_that_made_it_and_with_its_user(server, user):
    lost = server.token(user)
    of_lost, of_operator = code_for(server, user, lost["token"]), code_for(server, user)
    server.http.delete(f"/users/{user}/tokens/{lost['id']}")
    assert refusal(trade(server, of_lost)) == WRONG
    server.http.delete(f"/users/{user}")
    server.token(user)
    assert refusal(trade(server, of_operator)) == WRONG


def test_guesses_are_limited_and_then_even_the_right_one_waits(serve, user):
    server = serve()
    assert {trade(server, code_for(server, user)).status_code for _ in range(25)} == {201}
    code = code_for(server, user)
    assert [refusal(trade(server, f"{n:012}")) for n in range(21)] == [WRONG] * 20 + [(429, "too_many_guesses")]
    assert trade(server, code).headers["retry-after"] == "60"
    assert refusal(server.http.post("/pair", content=bytes(1_000_000))) == (413, "upload_too_large")


def test_many_addresses_share_one_limit():
    guesses = Guesses()
    for address in range(GUESSES_OF_ALL):
        guesses.take(str(address))
    with pytest.raises(TooMany):
        guesses.take("another")


def test_invite_prints_whose_code_it_is_with_its_link(server):
    printed = server.run("invite", "Zoë & co", "--public-url", "https://whatsit.example/").stdout
    code = re.match(r"Code for Zoë & co: ([\d-]+)\n", printed)[1]
    assert f"https://whatsit.example/#code={code}&user=Zo%C3%AB+%26+co\n" in printed and "█" in printed
    assert trade(server, code).json()["user"] == "Zoë & co"


def test_the_cookie_opens_no_route_and_is_given_only_to_the_page(server, user):
    token = server.token(user)["token"]
    cookie, page = {"Authorization": "", "Cookie": f"whatsit={token}"}, {"X-Whatsit-Page": "1"}
    assert server.http.get("/me", headers=cookie).status_code == 401
    for headers in ({}, page | {"Sec-Fetch-Site": "same-site"}):
        assert server.http.get("/session/token", headers=cookie | headers).status_code == 403
    assert server.http.get("/session/token", headers=cookie | page).json() == {"token": token}

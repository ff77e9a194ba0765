"""Events, and where things were last seen."""

import json
from datetime import UTC, datetime

from tests.servers import until
from tests.service.kit import ask, tell


def last_seen(server, user):
    return {kept["name"]: kept["last_seen"] for kept in server.objects(user)}


def test_events_cover_all_that_is_present_and_only_a_named_place_is_recorded(default_server, user, photos):
    server = default_server
    bag, can = (server.teach(user, name, *photos[name]) for name in ("bag", "can"))
    with server.stream(user) as stream:
        tell(stream, type="configure", top=1, find=can["id"])
        events = [event for _ in range(14) for event in ask(stream, photos["bag"][0])["events"]]
        assert events == [{"type": "appeared", "id": bag["id"], "name": "bag"}]
        assert last_seen(server, user) == {"bag": None, "can": None}
        tell(stream, type="configure", place="\n")
        assert json.loads(stream.recv(60))["code"] == "invalid_place"
        tell(stream, type="configure", place=" <Küche> ")
        ask(stream, photos["bag"][0])
        tell(stream, type="configure", place=None)
        events = [
            (event["type"], event["name"]) for _ in range(24) for event in ask(stream, photos["can"][0])["events"]
        ]
    assert sorted(events) == [("appeared", "can"), ("gone", "bag")]
    seen = last_seen(server, user)
    assert (seen["bag"]["place"], seen["can"]) == ("<Küche>", None)
    assert abs(datetime.fromisoformat(seen["bag"]["at"]) - datetime.now(UTC)).total_seconds() < 300


def test_a_sighting_reaches_every_replica_is_exported_and_can_be_cleared(pair, user, photos):
    one, other = pair
    bag = one.teach(user, "bag", photos["bag"][0])
    with one.stream(user) as stream:
        for place in ("hall", "kitchen"):
            tell(stream, type="configure", place=place)
            ask(stream, photos["bag"][0])
    seen = last_seen(one, user)
    assert seen["bag"]["place"] == "kitchen"
    until(lambda: last_seen(other, user) == seen)
    other.post(f"/users/{user}-2/import", other.http.get(f"/users/{user}/export").content, field="file")
    assert last_seen(one, f"{user}-2") == seen
    assert one.http.delete(f"/users/{user}-2/last_seen").status_code == 204
    assert last_seen(other, f"{user}-2") == {"bag": None}

    with one.stream(user) as stream:
        tell(stream, type="configure", place="shed")
        ask(stream, photos["bag"][0])
        assert other.http.delete(f"/users/{user}/objects/{bag['id']}/last_seen").status_code == 204
    until(lambda: one.metric('whatsit_in_flight{kind="streams"}') == 0)
    assert last_seen(one, user) == last_seen(other, user) == {"bag": None}


def test_sightings_are_written_seldom_and_leave_the_version_alone(redis_pair, shared_redis, user, photos):
    server, client = redis_pair[0], shared_redis.client
    server.teach(user, "bag", photos["bag"][0])
    version, values = client.hget(f"whatsit:user:{{{user}}}", "version"), set()
    with server.stream(user) as stream:
        tell(stream, type="configure", place="hall")
        for _ in range(200):
            ask(stream, photos["bag"][0])
            values |= {value for _, value in client.hscan_iter(f"whatsit:user:{{{user}}}", "seen:*")}
    assert len(values) <= 2 and client.hget(f"whatsit:user:{{{user}}}", "version") == version

from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.events import LEAVING, Events


def told(frames, existing=("k",)):
    events = Events()
    return [
        (n, one.type) for n, there in enumerate(frames) for one in events.see({"k": "keys"} if there else {}, existing)
    ]


def test_a_glimpse_and_a_short_gap_say_nothing():
    assert told([1, 0, 1, 0]) == []
    assert told([1, 1, *[0] * 11, 1, *[0] * 12]) == [(1, "appeared"), (25, "gone")]


def test_a_deleted_thing_is_gone_at_once_under_its_last_name():
    events = Events()
    for name in ("keys", "keys", "house keys"):
        events.see({"k": name}, ["k"])
    assert [vars(one) for one in events.see({}, [])] == [{"type": "gone", "id": "k", "name": "house keys"}]


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 15)), max_size=12))
def test_events_alternate_and_end_on_the_truth(runs):
    kinds = [kind for _, kind in told([there for there, count in runs for _ in range(count)] + [0] * LEAVING)]
    assert kinds == ["appeared", "gone"] * (len(kinds) // 2)

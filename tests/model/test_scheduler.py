import threading
from contextvars import copy_context

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.process.scheduler import OWNER, Lane, Scheduler


def submit_for(owner, lane, *job):
    return copy_context().run(lambda: (OWNER.set(owner), lane.submit(*job))[1])


@given(st.lists(st.sampled_from("abc"), max_size=20))
def test_owners_take_turns_and_each_keeps_their_order(owners):
    gate, done = threading.Event(), []
    with Lane("test", 1) as lane:
        lane.submit(gate.wait)
        for number, owner in enumerate(owners):
            submit_for(owner, lane, lambda number: done.append((OWNER.get(), number)), number)
        gate.set()
    rounds = [owners[:number].count(owner) for owner, number in done]
    assert rounds == sorted(rounds) and sorted(number for _, number in done) == list(range(len(owners)))


def test_a_job_passes_on_its_owner_and_its_error():
    scheduler = Scheduler()
    assert submit_for("ann", scheduler.frames, lambda: scheduler.checks.submit(OWNER.get).result()).result() == "ann"
    with pytest.raises(KeyError):
        scheduler.frames.submit({}.pop, 0).result()


def test_one_thread_warms_alone_before_every_other_does():
    """Two first calls to OpenVINO at once can deadlock."""
    warmed = []
    Scheduler(frame_threads=3).warm(lambda: warmed.append(threading.get_ident()))
    assert warmed[0] == threading.get_ident() and len(set(warmed)) == 4

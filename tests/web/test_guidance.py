"""The wording and timing of guidance, run in the browser on scripted answers and a scripted clock."""

from itertools import pairwise
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.answer import Hint
from whatsit.model.box import Box
from whatsit.service.commands.sightings import in_words, place

KEYS = {"id": "keys", "name": "keys"}
DARK = [{"code": "too_dark", "message": "A long sentence about light."}]
FRAME_MS = 50


@pytest.fixture(scope="module")
def run(browser, server):
    page = browser.new_page()
    page.goto(server.url)
    module = "await import('./static/js/live/guidance.js')"
    return lambda function, argument: page.evaluate(f"async (it) => ({function})({module}, it)", argument)


@pytest.fixture(scope="module")
def spoken(run):
    """Plays (answer, frames) runs at 20 frames a second, and returns (milliseconds, words) for all that is said."""

    def spoken(*runs, target=KEYS):
        answers = [answer for answer, frames in runs for _ in range(frames)]
        script = """({ Guide }, [answers, target, step]) => {
            const guide = new Guide(target);
            return answers.map((answer, n) => [n * step, guide.hear(answer, n * step)]).filter(([, words]) => words);
        }"""
        return [tuple(pair) for pair in run(script, [answers, target, FRAME_MS])]

    return spoken


def box(x, y, size=0.1):
    return {"x": x - size / 2, "y": y - size / 2, "width": size, "height": size}


def seeing(advice=(), **boxes):
    candidates = [{"id": name, "name": name, "present": True, "box": where} for name, where in boxes.items()]
    absent = {"id": "keys", "name": "keys", "present": False, "box": box(0.9, 0.1)}
    return {"candidates": candidates + ([] if "keys" in boxes else [absent]), "advice": list(advice)}


def possibly(where, hint="move_closer"):
    return {"candidates": [KEYS | {"present": False, "possible": True, "hint": hint, "box": where}], "advice": []}


def words(said):
    return [text for _, text in said]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (box(0.2, 0.8), "keys, left, low"),
        (box(0.8, 0.2), "keys, right, high"),
        (box(0.5, 0.9), "keys, low"),
        (box(0.1, 0.5), "keys, left"),
        (box(0.55, 0.45), "keys, centre"),
        (box(0.5, 0.5, 0.7), "keys, centre, close"),
        (None, "keys, in view"),
    ],
)
def test_a_sighting_is_told_at_once_and_only_once(spoken, where, expected):
    assert spoken((seeing(keys=where), 200)) == [(0, expected)]


def test_a_search_from_start_to_finish(spoken):
    stages = [seeing(), seeing(keys=box(0.2, 0.8)), seeing(keys=box(0.5, 0.5)), seeing(keys=box(0.9, 0.5)), seeing()]
    assert words(spoken(*((stage, 60) for stage in stages))) == [
        "keys, not in view",
        "keys, left, low",
        "keys, centre",
        "keys, right",
        "keys, lost, was right",
    ]


@pytest.mark.parametrize(("target", "confirmed"), [(KEYS, "keys, left"), (None, "keys")])
def test_a_possible_thing_leads_closer_and_is_confirmed_at_once(spoken, target, confirmed):
    said = spoken((possibly(box(0.2, 0.5)), 10), (seeing(keys=box(0.2, 0.5)), 40), target=target)
    assert said == [(250, "possibly keys, left, move closer"), (500, confirmed)]


def test_a_possible_thing_that_is_dropped_was_never_lost(spoken):
    said = spoken((possibly(box(0.9, 0.5), "hold_still"), 60), (seeing(), 60))
    assert words(said) == ["possibly keys, right, hold still", "keys, not in view"]


def test_a_passing_guess_and_a_moment_of_doubt_say_nothing(spoken):
    guess, there = possibly(box(0.2, 0.5)), seeing(keys=box(0.2, 0.5))
    said = spoken((seeing(), 40), (guess, 2), (seeing(), 40), (there, 40), (guess, 15), (there, 40), (guess, 60))
    assert words(said) == ["keys, not in view", "keys, left", "possibly keys, left, move closer"]


@pytest.mark.parametrize("hint", get_args(Hint))
def test_the_page_and_the_command_line_have_the_same_words_for_each_hint(run, hint):
    answer = possibly(box(0.2, 0.5), hint)
    printed = in_words([SimpleNamespace(text=(), name="keys", confidence=0.3, box=Box(**box(0.2, 0.5)), hint=hint)])
    assert printed.replace(" (30%)", "") == run("({ describe }, answer) => describe(answer)", answer) + "."


def test_a_first_sight_does_not_wait_for_the_last_phrase(spoken):
    assert spoken((seeing(), 8), (seeing(keys=box(0.2, 0.5)), 1))[-1] == (8 * FRAME_MS, "keys, left")


def test_a_long_name_gets_time_to_be_said(spoken):
    name = "my grandmother's reading glasses"
    stages = [(seeing(**{name: box(0.2, 0.5)}), 1), (seeing(**{name: box(0.8, 0.5)}), 100)]
    assert [at for at, _ in spoken(*stages, target={"id": name, "name": name})] == [0, 2300]


def test_a_trembling_hand_on_a_boundary_says_nothing_new(spoken):
    trembling = [(seeing(keys=box(x, 0.5)), 30) for x in (0.355, 0.385) * 5]
    assert words(spoken(*trembling)) == ["keys, left"]


def test_missed_frames_and_a_stray_box_say_nothing(spoken):
    there, stray = seeing(keys=box(0.2, 0.5)), seeing(keys=box(0.9, 0.9))
    assert words(spoken((there, 40), (seeing(), 15), (there, 40), (stray, 2), (there, 40))) == ["keys, left"]


def test_a_thing_that_has_appeared_stays_until_the_service_calls_it_gone(spoken):
    there, (appeared, gone) = (
        seeing(keys=box(0.2, 0.5)),
        ({"events": [KEYS | {"type": kind}]} for kind in ("appeared", "gone")),
    )
    said = spoken((there | appeared, 1), (seeing(), 99), (seeing() | gone, 1), (seeing(), 10))
    assert said == [(0, "keys, left"), (5250, "keys, lost, was left")]


def test_find_mode_ignores_other_things(spoken):
    assert words(spoken((seeing(mug=box(0.5, 0.5)), 100))) == ["keys, not in view"]


def test_only_lasting_darkness_is_told(spoken):
    assert words(spoken((seeing(), 40), (seeing(DARK), 20), (seeing(), 40))) == ["keys, not in view"]
    assert words(spoken((seeing(), 40), (seeing(DARK), 200))) == ["keys, not in view", "Too dark"]


def test_looking_around_names_what_arrives(spoken):
    here, there = box(0.2, 0.2), box(0.8, 0.8)
    stages = [seeing(keys=here), seeing(keys=there), seeing(keys=here, mug=there), seeing(mug=here), seeing()]
    said = spoken(*((stage, 60) for stage in stages), target=None)
    assert words(said) == ["keys", "mug", "Nothing of yours in view"]


@given(st.lists(st.tuples(st.none() | st.tuples(st.floats(0, 1), st.floats(0, 1)), st.integers(1, 40)), max_size=12))
def test_any_search_is_told_briefly_and_ends_on_the_truth(spoken, moves):
    runs = [(seeing(keys=box(*where)) if where else seeing(), frames) for where, frames in moves]
    said = spoken(*runs, (seeing(keys=box(0.1, 0.9)), 40))
    assert said[-1][1] == "keys, left, low"
    assert all(len(text.split()) <= 5 for _, text in said)
    for (earlier, before), (later, after) in pairwise(said):
        assert before != after
        assert later - earlier >= 1200 or "lost" in before or "not in view" in before


def test_beeps_quicken_and_rise_toward_the_centre(run):
    path = [box(0.05 + 0.09 * step, 0.95 - 0.09 * step) for step in range(6)]
    beeps = run("({ beepFor }, boxes) => boxes.map((box) => beepFor(box, true))", path)
    assert all(a["intervalMs"] > b["intervalMs"] and a["pitch"] < b["pitch"] for a, b in pairwise(beeps))
    assert beeps[0] == pytest.approx({"intervalMs": 900, "pitch": 440, "pan": -0.9, "wave": "sine"})
    assert beeps[-1] == pytest.approx({"intervalMs": 110, "pitch": 880, "pan": 0, "wave": "sine"})
    doubtful = run("({ beepFor }, boxes) => boxes.map((box) => beepFor(box, false))", path)
    assert max(one["pitch"] for one in doubtful) < 440
    assert {one["wave"] for one in doubtful} == {"sawtooth"}


@given(st.floats(0, 1), st.floats(0, 1))
def test_the_command_line_uses_the_same_words(run, x, y):
    assert run("({ place }, box) => place(box).join(', ')", box(x, y)) == place(Box(**box(x, y)))

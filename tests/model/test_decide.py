"""From evidence to present, possible or nothing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.box import Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.regions.decide import Calibrator, Claims, Decider, hint
from whatsit.model.regions.track import Track
from whatsit.model.regions.verify.check import Check
from whatsit.model.regions.verify.evidence import evidence_of

LOG_ODDS = {
    "looked": {"whitened": 1, "bias": 0},
    "checked": {"verifier_whitened": 1, "bias": 0},
    "kin": {"colour": 40, "bias": -20},
}
REGIONS = (
    Checkpoint.load("default")
    .retuned(calibrators=LOG_ODDS, decision={"rivalry": 2, "most_odds": 1e12})
    .description.regions
)
HERE, THERE = Box(0.1, 0.1, 0.2, 0.2), Box(0.6, 0.6, 0.2, 0.2)
HELD_CLOSE = Box(0.05, 0.05, 0.5, 0.5)


def track(box, *looks, named=None):
    """Each look is the log of each object's odds."""
    return Track(box, 0, 0, 0, looks=[(0, evidence_of(len(odds), whitened=odds)) for odds in looks], named=named)


def decide(*tracks, objects=None):
    return Decider(REGIONS)(Claims.of(tracks, objects or len(tracks[0].looks[0][1]), REGIONS))


def test_the_odds_are_logistic_and_have_a_ceiling():
    weights = {"cosine": 2, "bias": np.log(3) - 1}
    assert Calibrator(weights)(evidence_of(1, cosine=0.5)) == pytest.approx([3])
    assert Calibrator(weights, most_odds=6)(evidence_of(2, cosine=[0.5, 50])) == pytest.approx([2, 6])


@pytest.mark.parametrize("tests", [{}, {"cosine": 1}, {"smell": 1, "bias": 0}])
def test_a_calibrator_that_does_not_fit_is_refused(tests):
    with pytest.raises(CheckpointError, match="calibrators"):
        Calibrator(tests)


@pytest.mark.parametrize(("odds", "answer"), [(3, (True, False)), (0.4, (False, True)), (0.001, (False, False))])
def test_there_are_three_answers(odds, answer):
    verdict = decide(track(HERE, [np.log(odds)]))
    assert (verdict.present[0], verdict.possible[0]) == answer
    assert verdict.confidence[0] == pytest.approx(odds / (1 + odds))


def test_a_thing_that_only_the_finer_search_found_is_not_even_possible_until_it_is_checked():
    small = track(HERE, [5])
    small.tentative = True
    assert decide(small).confidence.tolist() == [0]
    small.checks.append((0, Check(evidence_of(1, verifier_whitened=5), HERE)))
    assert decide(small).present[0]


def test_no_track_is_no_answer():
    verdict = decide(objects=2)
    assert (verdict.confidence.tolist(), verdict.boxes) == ([0, 0], {})


def test_look_alikes_are_both_possible_until_one_leads_and_cost_other_things_nothing():
    level = decide(track(HERE, [6, 6, -20]), track(THERE, [-20, -20, 1]))
    assert (level.present.tolist(), level.possible.tolist()) == ([False, False, True], [True, True, False])
    assert level.boxes == {0: HERE, 1: HERE, 2: THERE}
    assert level.confidence[2] == pytest.approx(decide(track(THERE, [1])).confidence[0])
    leading = decide(track(HERE, [7.2, 6]))
    assert (leading.present.tolist(), leading.possible.tolist()) == ([True, False], [False, False])


boxes = st.builds(Box, *[st.floats(0, 0.3)] * 2, *[st.floats(0.1, 0.6)] * 2)


sightings = st.tuples(boxes, st.lists(st.floats(-8, 20), min_size=3, max_size=3), st.none() | st.integers(0, 2))


@given(st.lists(sightings, min_size=1, max_size=5))
def test_one_thing_never_has_two_names(tracks):
    verdict = decide(*(track(box, odds, named=named) for box, odds, named in tracks))
    named = [verdict.boxes[index] for index in np.flatnonzero(verdict.present)]
    assert not any(
        one.on_one_thing(other, REGIONS.tracking.similar_size) for n, one in enumerate(named) for other in named[:n]
    )
    assert not (verdict.present & verdict.possible).any()


def test_a_name_outlasts_a_little_doubt_but_not_much_and_not_a_rival():
    doubtful = [np.log(0.7), -9]
    assert [decide(track(HERE, doubtful, named=named)).present[0] for named in (None, 0, 1)] == [False, True, False]
    assert not decide(track(HERE, [np.log(0.4), -9], named=0)).present[0]
    assert not decide(track(HERE, [3, 3.1], named=0)).present.any()
    assert decide(track(HERE, [3, 4.6], named=0)).present.tolist() == [False, True]


def test_a_blurred_look_does_not_lose_a_thing_but_a_check_can():
    seen = track(HERE, [2], [2], [2], [-9])
    assert decide(seen).present[0]
    seen.checks.append((0, Check(evidence_of(1, verifier_whitened=-9), HERE)))
    assert not decide(seen).present[0] and not decide(seen).possible[0]


@pytest.mark.parametrize(
    ("side", "blurred", "printed", "expected"),
    [
        (0.1, True, 0, "hold_still"),
        (0.1, False, 1, "move_closer"),
        (0.7, False, 1, "show_label"),
        (0.7, False, 0, "turn_it"),
    ],
)
def test_the_hint_is_what_would_help(side, blurred, printed, expected):
    assert hint(Box(0, 0, side, side), blurred, printed, False, REGIONS.decision) == expected


def test_a_small_thing_on_a_named_one_needs_better_odds():
    whole, part = track(Box(0.1, 0.1, 0.6, 0.6), [6, -20]), Box(0.3, 0.3, 0.1, 0.1)
    assert decide(track(part, [-20, 0.5])).present.tolist() == [False, True]
    assert decide(whole, track(part, [-20, 0.5])).present.tolist() == [True, False]
    assert decide(whole, track(part, [-20, 2])).present.tolist() == [True, True]


def test_a_label_holds_an_object_back_confirms_it_or_rules_it_out():
    seen = Track(HERE, 0, 0, 0, looks=[(0, evidence_of(2, whitened=[9, 9], must_read=1))])

    def after(frame, *labels):
        seen.checks.append((frame, Check(evidence_of(2, verifier_whitened=9, must_read=1, label=labels), HERE)))
        verdict = decide(seen)
        return (2 * verdict.present + verdict.possible).tolist()

    assert after(0, 0, 0) == [1, 1]
    assert after(1, 1, -1) == after(2, 0, 0) == [2, 0]
    seen.slipped = 3
    assert after(3, 0, 0) == [1, 0]
    assert after(4, -1, 1) == [0, 2]


def test_a_correction_is_placed_only_where_one_place_stands_out():
    def place(*tracks):
        return Decider(REGIONS).place(Claims.of(tracks, 2, REGIONS), 0)

    assert place(track(HERE, [-2, 8]), track(THERE, [-6, -20])) == HERE
    assert place(track(HERE, [-2, 0]), track(THERE, [-2.5, 0])) is place(track(HERE, [-12, 0])) is None


@pytest.mark.parametrize(
    ("own", "neighbour", "present"),
    [
        ({"pack": 1}, 0.2, True),
        ({"pack": 1}, 0.6, False),
        ({"pack": 1, "kin": 1}, 0.2, False),
        ({"pack": 1, "colour": 1}, 0.6, True),
        ({"pack": 1, "label": 1, "words": 0.9}, 0.6, True),
        ({"pack": 1, "label": 1, "words": 0.5}, 0.6, False),
        ({}, 0.6, True),
    ],
)
def test_a_pack_among_its_kin_is_only_possible_until_it_fits_closely_or_is_read(own, neighbour, present):
    evidence = {
        HELD_CLOSE: evidence_of(1, whitened=5, cosine=0.7, **own),
        THERE: evidence_of(1, whitened=-9, cosine=neighbour),
    }
    verdict = decide(*(Track(box, 0, 0, 0, looks=[(0, one)]) for box, one in evidence.items()))
    assert (verdict.present[0], verdict.possible[0]) == (present, not present)


@pytest.mark.parametrize(("look_alike", "present"), [(0, True), (1, False)])
def test_from_afar_only_a_taught_look_alike_holds_a_pack_back_and_not_a_full_pantry(look_alike, present):
    own = evidence_of(1, whitened=5, cosine=0.7, pack=1, kin=1, look_alike=look_alike)
    evidence = {HERE: own, THERE: evidence_of(1, whitened=-9, cosine=0.6)}
    verdict = decide(*(Track(box, 0, 0, 0, looks=[(0, one)]) for box, one in evidence.items()))
    assert (verdict.present[0], verdict.possible[0]) == (present, not present)


def test_a_correction_goes_on_the_whole_whose_parts_match_but_not_on_one_of_two_things():
    def place(*boxes):
        tracks = [track(box, [np.log(odds)]) for box, odds in zip(boxes, (0.03, 0.02, 0.015), strict=False)]
        return Decider(REGIONS).place(Claims.of(tracks, 1, REGIONS), 0)

    whole = Box(0.05, 0.05, 0.9, 0.9)
    assert (place(HERE), place(HERE, THERE), place(HERE, THERE, whole)) == (HERE, None, whole)


@pytest.mark.parametrize(("other_cosine", "present"), [(0.1, True), (0.7, False)])
def test_a_neighbours_keypoints_do_not_silence_a_thing_but_a_twins_do(other_cosine, present):
    tuning = Checkpoint.load("default").description.regions
    seen = {"cosine": [0.78, other_cosine], "nearest": [0.78, other_cosine], "whitened": [0.57, 0], "colour": 0.93}
    mug = Track(HERE, 0, 0.78, 0, looks=[(0, evidence_of(2, **seen))])
    mug.checks = [
        (0, Check(evidence_of(2, **seen, verifier_whitened=[0.53, 0], verifier_pairs=[0.1, 0], print=[0, 1.5]), HERE))
    ]
    assert Decider(tuning)(Claims.of([mug], 2, tuning)).present[0] == present


@pytest.mark.parametrize(("cosine_when_checked", "checked"), [(0.7, True), (0.45, False)])
def test_a_check_of_a_much_poorer_look_is_no_verdict(cosine_when_checked, checked):
    mug = Track(HERE, 0, 0.75, 9, looks=[(9, evidence_of(1, cosine=0.75))])
    mug.checks = [(0, Check(evidence_of(1, cosine=cosine_when_checked), HERE))]
    assert Claims.of([mug], 1, REGIONS).checked[0] == checked

"""Following, dropping and merging tracks, and which of them get looks and checks."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.box import Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.search import Proposal
from whatsit.model.regions.track import LET_GO, Track, follow, merge, start
from whatsit.model.regions.verify import schedule
from whatsit.model.regions.verify.check import Check
from whatsit.model.regions.verify.evidence import evidence_of
from whatsit.model.regions.verify.look import Look
from whatsit.model.stillness import Stillness
from whatsit.model.tuning import Tracking

REGIONS = Checkpoint.load("default").description.regions
TUNING = REGIONS.tracking
MIDDLE, CORNER = Box(0.4, 0.4, 0.2, 0.2), Box(0.05, 0.05, 0.2, 0.2)
NOISE = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)
TEXTURE = cv2.resize(NOISE, (320, 240), interpolation=cv2.INTER_CUBIC)


def look(box, cosine=0.7, leader=0, feature=(1, 0)):
    return Look(np.eye(2, 3), *[box] * 3, np.ones(100), np.array(feature), leader, 0, evidence_of(2, cosine=cosine))


def looked(box=MIDDLE, cosine=0.7, leader=0, now=0):
    track = Track(box, leader, cosine, now)
    track.take(look(box, cosine, leader), now, TUNING)
    return track


@given(st.integers(-9, 9), st.integers(-9, 9))
def test_a_track_moves_with_the_picture(across, down):
    (track,) = follow([looked()], TEXTURE, np.roll(TEXTURE, (down, across), (0, 1)), 1, TUNING)
    assert track.box.centre == pytest.approx((0.5 + across / 320, 0.5 + down / 240), abs=0.004)


def test_a_cut_to_another_scene_does_not_throw_a_track_about():
    assert follow([looked()], TEXTURE, TEXTURE[::-1].copy(), 1, TUNING)[0].box.iou(MIDDLE) > 0.5


def test_a_track_grows_as_the_camera_nears():
    nearer = cv2.warpAffine(TEXTURE, cv2.getRotationMatrix2D((160, 120), 0, 1.06), (320, 240))
    assert follow([looked()], TEXTURE, nearer, 1, TUNING)[0].box.iou(MIDDLE.grown(0.03)) > 0.97


def test_a_look_that_strays_to_a_neighbour_is_a_miss():
    track = looked()
    track.take(look(MIDDLE.moved(0.12, 0), 0.9, 1), 1, TUNING)
    assert (track.box, track.leader, track.misses) == (MIDDLE, 0, 1)


def test_a_track_follows_its_own_thing_before_a_still_ground():
    before, after = TEXTURE // 4, TEXTURE // 4
    before[86:154, 118:202] = after[86:154, 124:208] = TEXTURE[:68, :84]
    moved, still = follow([looked(), looked(CORNER)], before, after, 1, TUNING)
    assert 320 * (moved.box.x - MIDDLE.x) == pytest.approx(6, abs=0.5)
    assert still.box.iou(CORNER) > 0.98


def test_a_track_that_is_not_seen_again_is_let_go_within_eight_frames():
    assert [len(follow([looked()], TEXTURE, TEXTURE, now, TUNING)) for now in (LET_GO, 8)] == [1, 0]


def test_a_look_at_something_else_changes_nothing_and_several_running_drop_the_track():
    track, alive = looked(), []
    for now in range(1, TUNING.misses + 1):
        track.take(look(CORNER, 0.9, 1, (0, 1)), now, TUNING)
        alive.append(bool(follow([track], TEXTURE, TEXTURE, now, TUNING)))
    assert (track.leader, track.seen, len(track.looks)) == (0, 0, 1)
    assert alive == [True] * (TUNING.misses - 1) + [False]


def test_a_thing_that_turns_an_untaught_side_keeps_its_name_and_its_followed_box():
    track = looked(cosine=0.8)
    for now in range(1, 30):
        track.take(look(MIDDLE.grown(0.2), 0.4, 1, (0.9, 0.44)), now, TUNING)
    assert (track.leader, track.box, track.seen, track.promise) == (0, MIDDLE, 29, pytest.approx(0.8))
    assert len(track.looks) == TUNING.kept_looks


def test_evidence_is_kept_no_longer_than_the_bound():
    track = looked()
    track.checks.append((0, evidence_of(2)))
    track.take(look(MIDDLE), TUNING.memory - 1, TUNING)
    follow([track], TEXTURE, TEXTURE, TUNING.memory, TUNING)
    assert ([when for when, _ in track.looks], track.checks) == ([TUNING.memory - 1], [])


def test_only_a_proposal_without_a_track_starts_one():
    proposals = [Proposal(1, 0.5, MIDDLE.moved(0.01, 0)), Proposal(1, 0.4, CORNER)]
    assert [track.box for track in start([looked()], proposals, 3, 0.5)] == [CORNER]


def test_a_better_box_for_one_thing_goes_to_the_older_track_with_its_checks():
    older, newer, other = looked(cosine=0.5), looked(MIDDLE.grown(0.2), 0.8, now=2), looked(leader=1, now=2)
    older.checks.append((1, evidence_of(2)))
    assert merge([older, newer, other], TUNING) == [older, other]
    assert (older.box, older.merit, len(older.looks), len(older.checks)) == (newer.box, newer.merit, 2, 1)


@pytest.mark.parametrize(
    ("seen", "follows"), [(MIDDLE.moved(0.15, 0), True), (MIDDLE.grown(-0.2), True), (MIDDLE.grown(0.1), False)]
)
def test_a_track_goes_to_the_thing_that_its_check_saw_wherever_that_has_moved_since(seen, follows):
    track = looked(MIDDLE.moved(0, 0.2))
    track.take_check(Check(evidence_of(2), seen), 0, MIDDLE, TUNING)
    assert track.box.iou((seen if follows else MIDDLE).moved(0, 0.2)) == pytest.approx(1)


def test_a_new_place_is_looked_at_before_the_known_things_and_a_new_box_on_one_of_them_after():
    known, elsewhere, again = looked(cosine=0.8), Track(CORNER, 1, 0.5, 3), Track(MIDDLE.grown(-0.3), 1, 0.55, 3)
    assert schedule.to_look_at([known, again, elsewhere], 3, 3, None, REGIONS) == [elsewhere, known, again]


@pytest.mark.parametrize(("cosine", "checked"), [(0.45, False), (0.6, True)])
def test_a_tentative_track_needs_a_better_look_to_be_checked(cosine, checked):
    plain, tentative = looked(cosine=cosine), looked(CORNER, cosine)
    tentative.tentative = True
    due = schedule.to_check([plain, tentative], np.zeros(2), 0, REGIONS.stream, None, REGIONS)
    assert due == [plain, tentative][: 1 + checked]


def test_keys_on_a_book_are_another_thing_but_half_of_the_book_is_not():
    book = Box(0.2, 0.2, 0.6, 0.6)
    assert not book.on_one_thing(MIDDLE, TUNING.similar_size)
    assert book.on_one_thing(Box(0.2, 0.2, 0.6, 0.35), TUNING.similar_size)


def test_the_track_that_has_waited_longest_is_looked_at():
    fresh, stale = looked(cosine=0.8, now=4), looked(CORNER, 0.6, now=1)
    assert schedule.to_look_at([fresh, stale], 5, 1, None, REGIONS) == [stale]


def test_possible_things_take_turns_at_being_checked_again_after_any_new_one():
    recent, waiting, new = (looked(Box(0.3 * n, 0.1, 0.2, 0.2), 0.7 - n / 50, now=12) for n in range(3))
    recent.checked, waiting.checked = (5, 0.7), (0, 0.7)
    order = schedule.to_check([recent, waiting, new], np.full(3, 0.3), 12, REGIONS.stream, None, REGIONS)
    assert order == [new, waiting, recent]


def test_a_check_goes_to_a_new_track_and_again_only_for_a_better_look_or_after_long():
    def due(track, now, sure):
        track.seen = now
        return bool(schedule.to_check([track], np.array([float(sure)]), now, REGIONS.stream, None, REGIONS))

    track = looked()
    assert due(track, 0, True) and not due(looked(cosine=0.2), 0, False)
    track.checked = 0, 0.68
    assert not due(track, 12, False) and due(track, REGIONS.verification.check_again, True)
    track.checked = 0, 0.5
    assert due(track, 12, False) and not due(track, 12, True)


def test_a_plain_thing_has_not_slipped_and_one_under_a_cut_has():
    draw, plain = np.random.default_rng(0), np.full((240, 320), 128, np.uint8)
    first, second = (cv2.GaussianBlur(draw.integers(0, 256, plain.shape, np.uint8), (0, 0), 1) for _ in range(2))
    for before, after, slipped in ((plain, plain, -1), (first, first, -1), (first, second, 1)):
        one = Track(Box(0.3, 0.3, 0.4, 0.4), 0, 0.8, 0)
        follow([one], before, after, 1, Tracking())
        assert one.slipped == slipped


def test_a_scene_settles_despite_noise_and_wakes_at_a_small_change_or_a_drift():
    draw, stillness = np.random.default_rng(0), Stillness(settled=5)
    room = draw.integers(60, 180, (180, 320)).astype(np.uint8)

    def see(picture, find=None):
        return stillness.see(picture + draw.integers(0, 7, room.shape).astype(np.uint8), find)

    assert [see(room) for _ in range(7)] == [False] * 5 + [True] * 2
    keys = room.copy()
    keys[50:54, 50:54] = 240
    assert [see(keys) for _ in range(6)] == [False] * 5 + [True]
    assert not all(see(keys // 8 * 8 - np.uint8(2 * step)) for step in range(8))
    assert [see(room) for _ in range(6)][-1] and not see(room, find=0)


def test_a_stream_remembers_which_track_it_has_named(default, features, later):
    memory, pipeline, scene = default.remember(features[default]), default.pipeline, None
    for frame in later["cup"][:10]:
        scene = pipeline.follow(memory.prototypes, QueryImage(frame), None, scene)
    assert {one.named for one in scene.tracks} - {None} == {memory.ids.index("cup")}
    assert pipeline.claims(memory.prototypes, scene).named[:, memory.ids.index("cup")].any()


def test_a_tentative_track_gets_a_say_once_the_whole_search_proposes_it():
    grown, small = looked(), looked(CORNER)
    grown.tentative = small.tentative = True
    assert not start([grown, small], [Proposal(0, 0.6, MIDDLE)], 1, 0.55, tentative=True) and not grown.has_say
    assert not start([grown, small], [Proposal(0, 0.6, MIDDLE)], 3, 0.55) and grown.has_say and not small.has_say

"""Teaching checks itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.box import WHOLE
from whatsit.model.example import Example, KnownExample, Lesson
from whatsit.model.inspection import Inspection, Kinship, choose
from whatsit.model.media.reading import read_frames, read_recording
from whatsit.model.media.recording import Recording
from whatsit.model.picture import resize
from whatsit.model.query_image import QueryImage


def codes(part):
    return [advice.code for advice in part.advice]


@pytest.fixture(scope="module")
def misses(data, real_later):
    beside = [resize(frame[100 + n : 250 + n, :200], 640, 480) for n, frame in enumerate(real_later["box"])]
    return {
        "floor": read_recording(data / "media/samsung-slow-motion-sef.mp4"),
        "beside": Recording.from_frames(beside),
        "dark": Recording.from_frames([frame // 10 for frame in real_later["cup"]]),
    }


@pytest.mark.parametrize("miss", ["floor", "beside", "dark"])
def test_a_miss_says_so_and_changes_nothing(default, examples, real_features, misses, miss):
    learnt = default.learn([Example(misses[miss]), *examples("videos", "cup")])
    assert [lesson.used for lesson in learnt.examples] == [False, True]
    assert {"nothing_found", "too_dark"} & set(codes(learnt.examples[0]))
    assert learnt.features == real_features[default]["cup"]


def test_an_object_with_no_used_example_is_never_raised_until_the_user_says(default, real_features, misses, real_later):
    learnt = default.learn([Example(misses["floor"])])
    assert codes(learnt) == ["no_usable_example"] and not learnt.enough
    for others in ({}, real_features[default]):
        memory = default.remember({"mug": learnt.features, **others})
        (mug,) = default.recognize(memory, real_later["cup"][0], top=1, find="mug").candidates
        assert (mug.id, mug.confidence, mug.present, mug.possible) == ("mug", 0, False, False)
    assert default.learn([Example(misses["floor"], used=True)]).examples[0].used
    assert default.learn([Example(Recording.from_frames([real_later["cup"][0] // 10]), WHOLE)]).examples[0].used


def test_another_thing_is_set_aside_and_three_things_are_not_enough(default, examples):
    dog, teapot, clock = (examples("things", name) for name in ("dog", "teapot", "clock"))
    learnt = default.learn([dog[0], *teapot])
    assert [lesson.used for lesson in learnt.examples] == [False, True, True]
    assert codes(learnt.examples[0]) == ["another_thing"] and learnt.features == default.learn(teapot).features
    assert not default.learn([dog[0], teapot[0], clock[0]]).enough
    forced = default.learn([Example(one[0].recording, used=True) for one in (dog, teapot, clock)])
    assert "hard_to_find" in codes(forced)


def test_known_examples_give_the_same_object_and_few_of_them_are_read(default, examples):
    own, read = examples("tabletop", "sugar-box"), []
    whole = default.learn(own)
    known = [
        KnownExample(notes, lambda one=one: read.append(one) or one)
        for notes, one in zip(whole.notes, own, strict=True)
    ]
    assert default.learn(known) == whole
    assert len(read) == default.pipeline.tuning.teaching.studied_examples < len(own)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.booleans(), st.sampled_from([None, True, False])), min_size=1, max_size=9)
)
def test_the_user_has_the_last_word_and_otherwise_one_thing_is_learnt(given):
    things, showing, rulings = map(list, zip(*given, strict=True))
    same = np.equal.outer(things, things)
    lessons = choose([Inspection(Lesson(None, (), shows), {}) for shows in showing], rulings, Kinship(same, same))
    judged = [n for n, ruling in enumerate(rulings) if ruling is None and lessons[n].used]
    assert all(lesson.used == ruling for lesson, ruling in zip(lessons, rulings, strict=True) if ruling is not None)
    assert all(showing[n] for n in judged) and len({things[n] for n in judged}) <= 1
    assert all(lesson.used or lesson.advice or not shows for lesson, shows in zip(lessons, showing, strict=True))


def test_a_recording_is_guided_until_enough_sides_are_seen(default, data, real_later, wall):
    coach, frame = default.coach(), real_later["box"][0]
    far = np.pad(resize(frame, 104, 78), ((201, 201), (20, 516), (0, 0)), constant_values=170)
    assert [codes(coach.see(QueryImage(one))) for one in (wall, frame // 10)] == [["nothing_in_view"], ["too_dark"]]
    aside = coach.see(QueryImage(far))
    assert (codes(aside), aside.sides) == (["too_far"], 0) and aside.box.centre[0] < 0.3
    assert [coach.see(QueryImage(frame)).sides for _ in range(3)] == [1, 1, 1]
    coach.reset()
    turned = list(read_frames(data / "office/teach/striped-mug/0.mp4", 640))[::8]
    assert [coach.see(QueryImage(one)).enough for one in turned][:: len(turned) - 1] == [False, True]

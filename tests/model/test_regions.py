import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whatsit.model.box import Box
from whatsit.model.example import Example
from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_photo
from whatsit.model.media.recording import Recording
from whatsit.training.calibration.flats import make_flats


def photo(picture, box=None):
    return Example(Recording.from_frames([np.ascontiguousarray(picture)]), box)


def test_finds_and_points_in_clutter(default, real_features, queries):
    memory, pictures = (
        default.remember(real_features[default]),
        queries("videos", "box")[:8] + queries("videos", "cup")[:8],
    )
    firsts = [(default.recognize(memory, picture).candidates[0], truth) for picture, truth in pictures]
    assert all((one.present or one.possible) and truth[one.id].holds_centre_of(one.box) for one, truth in firsts)
    assert sum(one.present for one, _ in firsts) >= 14


def test_the_table_and_the_arm_are_not_the_object(default, real_features, queries):
    memory, empty = default.remember(real_features[default]), queries("videos")[:20]
    assert len(empty) == 20
    assert sum(default.recognize(memory, picture).best is not None for picture, _ in empty) <= 1


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_object_is_found(default, features, later, turns):
    memory = default.remember(features[default])
    for name, frames in later.items():
        assert default.recognize(memory, np.ascontiguousarray(np.rot90(frames[0], turns))).best.id == name


def test_cards_that_differ_only_in_their_writing(default, wall, tmp_path):
    flats = make_flats([wall], tmp_path)
    cards = [f"flat-{number}" for number in range(0, 18, 3)]
    taught = {name: default.learn([photo(read_photo(flats.teach[name][0], 1024))]).features for name in cards[:3]}
    memory, said, led = default.remember(taught), {True: [], False: []}, 0
    for path, (name,) in flats.queries.items():
        if name in cards:
            answer = default.recognize(memory, read_photo(path, 1024))
            said[name in taught].append(answer.best and answer.best.id == name)
            led += any(one.id == name and (one.present or one.hint == "show_label") for one in answer.candidates)
    assert said[False] == [None] * 9
    assert False not in said[True]
    assert said[True].count(True) >= 6 and led >= 8  # Some wait until every word of their nonsense has been read.


def test_a_hundred_objects_still_find_one_and_say_none(default, real_features, real_later, wall, data):
    photos = sorted((data / "produce").glob("*/a00.jpg"))[:14]
    others = [default.learn([photo(read_photo(path, 640))]).features for path in photos]
    memory = default.remember({**real_features[default], **{str(number): others[number % 14] for number in range(98)}})
    assert default.recognize(memory, real_later["cup"][0]).best.id == "cup"
    assert default.recognize(memory, wall).best is None


def test_the_users_box_says_which_thing_is_meant(default, later):
    both = np.hstack([later["box"][0], later["cup"][0]])
    meant = {"box": Box(0.1, 0, 0.4, 0.7), "cup": Box(0.65, 0.1, 0.25, 0.8)}
    learnt = {name: default.learn([photo(both, box)]) for name, box in meant.items()}
    memory = default.remember({name: one.features for name, one in learnt.items()})
    for name, box in meant.items():
        assert box.holds_centre_of(learnt[name].examples[0].box)
        raised = [
            one.id for one in default.recognize(memory, later[name][30]).candidates if one.present or one.possible
        ]
        assert raised == [name]


def test_the_order_of_teaching_changes_nothing(recognizer, real_features, examples, real_later):
    own = examples("things", "teapot") + examples("things", "vase")[:1]
    forwards, backwards = recognizer.learn(own), recognizer.learn(own[::-1])
    assert forwards.features == backwards.features
    assert forwards.examples == backwards.examples[::-1]
    objects = {**real_features[recognizer], "teapot": forwards.features}
    answers = [
        recognizer.recognize(recognizer.remember(dict(order)), real_later["cup"][0])
        for order in (objects.items(), reversed(objects.items()))
    ]
    assert answers[0] == answers[1]


def test_find_is_always_among_the_candidates(recognizer, features, later):
    answer = recognizer.recognize(recognizer.remember(features[recognizer]), later["cup"][0], top=1, find="box")
    assert [candidate.id for candidate in answer.candidates] == ["box"]


def test_an_example_stores_under_a_megabyte(default, real_features, examples):
    assert len(real_features[default]["box"]) + len(examples("videos", "box")[0].recording.to_bytes()) < 1_000_000


@settings(max_examples=25)
@given(
    st.sampled_from([1, 2, 9, 33, 200, 1500]), st.sampled_from([1, 3, 31, 300, 1100]), st.integers(0, 2), st.booleans()
)
def test_any_picture_teaches_and_gets_a_sound_answer(default, features, height, width, kind, boxed):
    draw = np.random.default_rng(height + width)
    noise = draw.integers(0, 256, (height, width, 3), np.uint8)
    picture = [noise, np.full_like(noise, 200), cv2.resize(noise[:4, :4], (width, height))][kind]
    learnt = default.learn([photo(picture, Box(0.98, 0.5, 0.02, 0.001) if boxed else None)])
    memory, watcher = default.remember({**features[default], "odd": learnt.features}), default.watch()
    answers = [default.recognize(memory, picture), *(watcher.see(memory, picture) for _ in range(4))]
    for box in [learnt.examples[0].box, *(one.box for answer in answers for one in answer.candidates if one.box)]:
        assert 0 <= box.x < box.x + box.width <= 1 + 1e-9
        assert 0 <= box.y < box.y + box.height <= 1 + 1e-9
    for answer in answers:
        confidences = [one.confidence for one in answer.candidates]
        assert confidences == sorted(confidences, reverse=True)
        assert all(
            one.possible == (one.hint is not None) and not one.possible * one.present for one in answer.candidates
        )
        assert 0 <= confidences[-1] <= confidences[0] <= 1


def codes(learnt):
    return [advice.code for part in (*learnt.examples, learnt) for advice in part.advice]


@pytest.mark.parametrize(
    "taught", [("videos", "box"), ("videos", "cup"), ("things", "teapot"), ("things", "cat"), ("tabletop", "sugar-box")]
)
def test_good_recordings_get_no_advice(recognizer, examples, taught):
    learnt = recognizer.learn(examples(*taught))
    assert codes(learnt) == []
    assert learnt.enough


def spoil(picture, fault):
    if fault == "too_small":
        return cv2.copyMakeBorder(cv2.resize(picture, (70, 70)), *[285] * 4, cv2.BORDER_REPLICATE)
    return {
        "too_dark": picture // 8,
        "blurred": cv2.blur(picture, (40, 1)),
        "cut_off": picture[:, 300:],
        "nothing_found": np.random.default_rng(0).integers(0, 255, (300, 300, 3), np.uint8),
    }[fault]


@pytest.mark.parametrize("fault", ["too_dark", "blurred", "too_small", "cut_off", "nothing_found"])
def test_each_fault_is_named(default, examples, fault):
    picture = jpeg.decode(examples("things", "duck-toy" if fault == "cut_off" else "red-cartoon")[0].recording.views[0])
    learnt = default.learn([photo(spoil(picture, fault))])
    assert codes(learnt) == [fault, "no_usable_example" if fault in ("too_dark", "nothing_found") else "little_variety"]
    assert not learnt.enough


@pytest.mark.parametrize("fault", ["too_dark", "blurred"])
def test_a_bad_frame_is_named_on_its_answer(recognizer, features, later, fault):
    memory = recognizer.remember(features[recognizer])
    assert recognizer.recognize(memory, later["box"][0]).advice == ()
    assert [one.code for one in recognizer.recognize(memory, spoil(later["box"][0], fault)).advice] == [fault]


def test_look_alikes_are_named_as_easily_confused(default, real_features, examples):
    twins = ["yoggi-strawberry-yoghurt", "yoggi-vanilla-yoghurt"]
    taught = {name: default.learn(examples("cartons", name)).features for name in twins}
    assert default.remember({**real_features[default], **taught}).confusable == dict(
        zip(twins, twins[::-1], strict=True)
    )


def test_a_plain_object_is_learnt_from_its_best_clips_with_advice(baseline):
    faint = cv2.circle(np.full((240, 320, 3), 150, np.uint8), (160, 120), 60, (170, 170, 170), -1)
    assert "plain" in codes(baseline.learn([Example(Recording.from_frames([faint] * 20))]))

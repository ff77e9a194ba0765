from pathlib import Path

import numpy as np
import pytest

from whatsit.model.answer import Answer, Candidate
from whatsit.model.box import Box
from whatsit.training.data.catalogue import Truth, Video
from whatsit.training.evaluation.metrics import differences, estimate, judge, summarise
from whatsit.training.evaluation.tasks import Query

TRUTH = (0.2, 0.2, 0.4, 0.4)


def query(frames, whole=True):
    return Query(Video.unlabelled("v", Path("v"), np.arange(frames) + 1), 1, np.arange(frames), whole)


def answer(first, present=True, box=None):
    others = [Candidate(str(label), 0.1, False, None) for label in range(3) if label != first]
    return Answer((Candidate(str(first), 0.8, present, box), *others))


def outcome(*labels, whole=True):
    return judge(query(len(labels), whole), [answer(label) for label in labels])


def test_orbits_three_metrics():
    assert outcome(0, 2, 1, 1, 2, 1, 1, 0).scores == {
        "frame_accuracy": 50,
        "video_accuracy": 100,
        "frames_to_recognition": 25,
        "found": 50,
    }
    assert outcome(0, 0, 1).scores["video_accuracy"] == 0
    assert outcome(0, 2).scores["frames_to_recognition"] == 100
    assert "frames_to_recognition" not in outcome(1, whole=False).scores


def test_videos_count_alike_whatever_their_length():
    found = summarise([outcome(1), outcome(*[0] * 9)])
    assert (found["frame_accuracy"].mean, found["frame_accuracy"].videos) == (50, 2)
    assert "false_alarms" not in found


def test_the_interval_is_orbits():
    assert estimate([20, 40, 20, 40]).interval == pytest.approx(1.96 * 10 / 2)


def test_false_alarms_and_boxes_are_scored_where_there_are_labels():
    labelled = query(8)
    labelled.video.present[4:] = False
    labelled.video.boxes[:4] = TRUTH
    boxes = [Box(*TRUTH), Box(0.3, 0.3, 0.1, 0.1), Box(0.6, 0.6, 0.3, 0.3), None]
    answers = [answer(1, box=box) for box in boxes] + [answer(2), *[answer(1, present=False)] * 3]
    scores = judge(labelled, answers).scores
    assert [scores[name] for name in ("found", "false_alarms", "box_pointed", "box_iou50")] == [100, 25, 50, 25]
    assert "box_iou50" not in judge(labelled, [answer(1)] * 8).scores


def test_a_scene_counts_each_object_in_view_and_nothing_that_is_unjudged():
    truths = (Truth({"0": None, "1": None}), Truth({}, frozenset("2")), Truth({}), Truth({"1": None}))
    scene = Query(Video.unlabelled("v", Path("v"), np.arange(4) + 1), None, np.arange(4), False, truths)
    untaught = [answer(0), answer(0, present=False), answer(0, present=False)]
    scores = judge(scene, [answer(0), answer(2), answer(2, present=False), answer(2)], untaught).scores
    assert scores == {"found": pytest.approx(100 / 3), "false_alarms": 25, "frame_accuracy": 50}


def test_a_steady_gain_shows_though_the_videos_differ_widely():
    theirs = [outcome(*[1] * right, *[0] * (10 - right)) for right in (0, 4, 8)]
    ours = [outcome(*[1] * (right + 1), *[0] * (9 - right)) for right in (0, 4, 8)]
    gain = differences(ours, theirs)["frame_accuracy"]
    assert (gain.mean, gain.interval) == pytest.approx((10, 0))
    assert summarise(ours)["frame_accuracy"].interval > 30

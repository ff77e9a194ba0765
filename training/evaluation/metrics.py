"""ORBIT's metrics and the service's own, in percent. Each is worked out for a video, then averaged over videos."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from whatsit.model.answer import Answer
from whatsit.training.data.catalogue import Indices
from whatsit.training.evaluation.tasks import Query

METRICS = (
    "frame_accuracy",
    "video_accuracy",
    "frames_to_recognition",
    "found",
    "false_alarms",
    "box_pointed",
    "box_iou50",
)


@dataclass(frozen=True)
class Outcome:
    query: Query
    predictions: Indices
    """The likeliest object in each scored frame, present or not: ORBIT's protocols force a choice."""
    scores: dict[str, float]
    """Those of `METRICS` that the video's labels allow."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    interval: float
    """Half the width of the 95% interval."""
    videos: int

    def __str__(self) -> str:
        return f"{self.mean:.1f} ± {self.interval:.1f}"


def estimate(values: Sequence[float]) -> Estimate:
    return Estimate(float(np.mean(values)), float(1.96 * np.std(values) / len(values) ** 0.5), len(values))


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    values = {name: [outcome.scores[name] for outcome in outcomes if name in outcome.scores] for name in METRICS}
    return {name: estimate(found) for name, found in values.items() if found}


def judge(query: Query, answers: Sequence[Answer], untaught: Sequence[Answer] = ()) -> Outcome:
    """`untaught` are further answers, given to a user who has taught nothing that their frames show."""
    predictions = np.array([int(answer.candidates[0].id) for answer in answers], np.int64)
    frames = list(zip(answers, query.truths, strict=True))
    shown = [
        (one, truth.shown[one.id]) for answer, truth in frames for one in answer.candidates if one.id in truth.shown
    ]
    empty = [answer for answer, truth in frames if not truth.shown and not truth.unjudged]
    parts: dict[str, Iterable[float]] = {
        "found": [candidate.present for candidate, _ in shown],
        "false_alarms": [answer.best is not None for answer in (*empty, *untaught)],
    }
    if query.label is None:
        parts["frame_accuracy"] = [
            answer.candidates[0].id in {*truth.shown, *truth.unjudged} for answer, truth in frames if truth.shown
        ]
    else:
        parts["frame_accuracy"] = right = predictions == query.label
        parts["video_accuracy"] = [np.bincount(predictions).argmax() == query.label]
        if query.whole:
            parts["frames_to_recognition"] = [right.argmax() / len(right) if right.any() else 1]
    if any(candidate.box for answer in answers for candidate in answer.candidates):
        boxes = [(candidate.box, truth) for candidate, truth in shown if truth]
        parts["box_pointed"] = [box is not None and truth.holds_centre_of(box) for box, truth in boxes]
        parts["box_iou50"] = [box is not None and box.iou(truth) >= 0.5 for box, truth in boxes]
    scores = {name: 100 * float(np.mean(listed)) for name, values in parts.items() if (listed := list(values))}
    return Outcome(query, predictions, scores)


def differences(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> dict[str, Estimate]:
    """Ours less theirs, video by video. Pairing takes out how hard each video is, so a small gain can show."""
    pairs = [(one.scores, other.scores) for one, other in zip(ours, theirs, strict=True)]
    gains = {name: [a[name] - b[name] for a, b in pairs if name in a and name in b] for name in METRICS}
    return {name: estimate(found) for name, found in gains.items() if found}

"""ORBIT's metrics and the service's own, in percent. Each is worked out for a video, then averaged over videos."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from whatsit.model.answer import Answer
from whatsit.model.box import Box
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


def judge(query: Query, answers: Sequence[Answer]) -> Outcome:
    predictions = np.array([int(answer.candidates[0].id) for answer in answers], np.int64)
    right = predictions == query.label
    present = query.video.present[query.scored]
    own = [next(one for one in answer.candidates if int(one.id) == query.label) for answer in answers]
    boxes = [
        (candidate.box, Box(*map(float, truth)))
        for candidate, truth in zip(own, query.video.boxes[query.scored], strict=True)
        if not np.isnan(truth).any()
    ]
    locates = any(candidate.box for answer in answers for candidate in answer.candidates)
    parts: dict[str, Iterable[float]] = {
        "frame_accuracy": right,
        "video_accuracy": [np.bincount(predictions).argmax() == query.label],
        "found": np.array([candidate.present for candidate in own])[present],
        "false_alarms": np.array([answer.best is not None for answer in answers])[~present],
    }
    if query.whole:
        parts["frames_to_recognition"] = [right.argmax() / len(right) if right.any() else 1]
    if locates:
        parts["box_pointed"] = [box is not None and truth.holds_centre_of(box) for box, truth in boxes]
        parts["box_iou50"] = [box is not None and box.iou(truth) >= 0.5 for box, truth in boxes]
    scores = {name: 100 * float(np.mean(listed)) for name, values in parts.items() if (listed := list(values))}
    return Outcome(query, predictions, scores)

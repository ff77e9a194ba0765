"""The evaluator's JSON: its own results, and the challenges' prediction files."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from whatsit.training.evaluation.metrics import METRICS, Outcome, differences, summarise
from whatsit.training.evaluation.runner import TaskResult
from whatsit.training.evaluation.tasks import ProtocolName

Json = dict[str, Any]


def by_user(results: Sequence[TaskResult]) -> dict[str, list[TaskResult]]:
    users = defaultdict(list)
    for result in results:
        users[result.task.user].append(result)
    return users


def results_json(results: Sequence[TaskResult], settings: Json) -> Json:
    return {
        **_figures(results),
        "macs_to_personalise": round(float(np.mean([result.macs for result in results]))),
        "objects": len({(result.task.user, name) for result in results for name in result.task.names}),
        "taught_from_clean": len({(one.task.user, name) for one in results for name in one.task.taught_from_clean}),
        "settings": settings,
        "users": {user: {**_figures(own), "confusion": _confusion(own)} for user, own in by_user(results).items()},
        "videos": [
            {
                "user": result.task.user,
                "task": result.task.number,
                "object": None if outcome.query.label is None else result.task.names[outcome.query.label],
                "video": outcome.query.video.name,
                **outcome.scores,
            }
            for result in results
            for outcome in result.outcomes
        ],
    }


def comparison_json(ours: Sequence[TaskResult], theirs: Sequence[TaskResult], checkpoint: str) -> Json:
    """The other checkpoint's figures on the same tasks, and by how much ours exceed them."""
    gains = differences(*([outcome for result in results for outcome in result.outcomes] for results in (ours, theirs)))
    return {
        "checkpoint": checkpoint,
        **_figures(theirs),
        "differences": {name: {"mean": gain.mean, "interval": gain.interval} for name, gain in gains.items()},
    }


def predictions_json(results: Sequence[TaskResult], protocol: ProtocolName) -> Json:
    """The 2022 challenge's format has room for one task a user, so it gets the first."""
    if protocol == "2022":
        return {
            user: {
                "user_objects": own[0].task.names,
                "user_videos": {outcome.query.video.name: outcome.predictions.tolist() for outcome in own[0].outcomes},
            }
            for user, own in by_user(results).items()
        }
    return {
        user: [
            {
                "task_object_list": result.task.names,
                "task_videos": {outcome.query.video.name: _by_frame(outcome) for outcome in result.outcomes},
                "task_macs_to_personalise": result.macs,
            }
            for result in own
        ]
        for user, own in by_user(results).items()
    }


def _by_frame(outcome: Outcome) -> dict[str, int]:
    numbers = outcome.query.video.numbers[outcome.query.scored]
    return dict(zip(map(str, numbers), outcome.predictions.tolist(), strict=True))


def _figures(results: Sequence[TaskResult]) -> Json:
    estimates = summarise([outcome for result in results for outcome in result.outcomes])
    return {
        **{name: estimates[name].mean if name in estimates else None for name in METRICS},
        "intervals": {name: found.interval for name, found in estimates.items()},
        "counts": {name: found.videos for name, found in estimates.items()},
    }


def _confusion(results: Sequence[TaskResult]) -> Json:
    """Frames, by the true object (rows) and the predicted one, over all of one user's tasks."""
    names = sorted({name for result in results for name in result.task.names})
    frames = np.zeros((len(names), len(names)), np.int64)
    for result in results:
        places = np.array([names.index(name) for name in result.task.names])
        for outcome in result.outcomes:
            if outcome.query.label is not None:
                frames[places[outcome.query.label]] += np.bincount(places[outcome.predictions], minlength=len(names))
    return {"objects": names, "frames": frames.tolist()}

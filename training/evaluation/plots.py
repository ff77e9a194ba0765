"""Accuracy by user, and each user's confusion matrix, from the results' JSON."""

import math
import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from whatsit.training.evaluation.report import Json

_MOST_INCHES = 40


def save_plots(results: Json, out: Path) -> None:
    # Names are text, even between dollar signs. One that the font lacks is still whole in the JSON.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        _accuracy(results).savefig(out / "accuracy_by_user.png", dpi=120, bbox_inches="tight")
        _confusion(results["users"]).savefig(out / "confusion.png", dpi=120, bbox_inches="tight")


def _accuracy(results: Json) -> Figure:
    users = results["users"]
    figure = Figure((min(_MOST_INCHES, max(5, 0.45 * len(users))), 4), layout="constrained")
    axes = figure.subplots()
    axes.bar(
        range(len(users)),
        [user["frame_accuracy"] for user in users.values()],
        yerr=[user["intervals"]["frame_accuracy"] for user in users.values()],
        color="#6a9fd4",
        capsize=3,
    )
    axes.axhline(results["frame_accuracy"], color="black", linestyle="--", linewidth=1)
    axes.set_xticks(range(len(users)), list(users), rotation=60, ha="right", rotation_mode="anchor")
    axes.set(ylim=(0, 100), ylabel="Frame accuracy (%), with 95% interval")
    axes.set_title(f"Frame accuracy by user (dashed: all, {results['frame_accuracy']:.1f})")
    return figure


def _confusion(users: Json) -> Figure:
    columns = math.ceil(len(users) ** 0.5)
    rows = math.ceil(len(users) / columns)
    most = max(len(user["confusion"]["objects"]) for user in users.values())
    side = min(2.5 + 0.18 * most, _MOST_INCHES / columns)
    figure = Figure((side * columns + 1, side * rows), layout="constrained")
    for place, (name, user) in enumerate(users.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        frames = np.array(user["confusion"]["frames"])
        labels = [label if len(label) <= 24 else f"{label[:23]}…" for label in user["confusion"]["objects"]]
        image = axes.imshow(100 * frames / frames.sum(1, keepdims=True).clip(1), cmap="Blues", vmin=0, vmax=100)
        axes.set_xticks(range(len(labels)), labels, rotation=60, ha="right", rotation_mode="anchor", size=7)
        axes.set_yticks(range(len(labels)), labels, size=7)
        axes.set(title=name, xlabel="Predicted", ylabel="True")
    figure.colorbar(image, ax=figure.axes, label="% of the true object's frames", shrink=0.6)
    return figure

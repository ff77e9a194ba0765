"""The calibrator's weights: the likeliest ones that keep every set's false alarms under a limit."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from model.regions.calibrator import TESTS, Calibrator
from training.head.trials import Trial, figures

Trials = Mapping[str, Sequence[Trial]]
Weights = dict[str, dict[str, float]]

FALSE_ALARMS = 4.2
"""Percent. It leaves room under the 5 that users are promised."""
LOOK_ALIKE_FALSE_ALARMS = 9.5
COST, STRICT_COST = 0.5, 2.0
"""Of a wrong answer against a miss, at least. Under the first, users of one object fare badly on sets left out."""
ROUNDS = 16
DECAY = 1e-3
KIN_STEP, MOST_KIN_STEPS = 0.05, 1000


def fit(trials: Trials, look_alikes: Sequence[str] = ()) -> Weights:
    """A set's wrong answers count for more, round by round, until it keeps the limit.

    The limit among look-alikes is then kept by the weight of `kin` alone, so that users who own none don't pay for it.
    A set of look-alikes gives only its users of several objects: from one carton, nothing says that it has twins.
    """
    groups = [
        (name, kind, [trial for trial in own if trial.kind == kind])
        for name, own in trials.items()
        for kind in ("all", "half", "one")
        if kind != "one" or name not in look_alikes
    ]
    evidence = np.concatenate([trial.evidence.ravel() for _, _, own in groups for trial in own])
    shown = np.concatenate([trial.shown.ravel() for _, _, own in groups for trial in own])
    group = np.repeat(np.arange(len(groups)), [sum(trial.shown.size for trial in own) for _, _, own in groups])
    telling = shown | (evidence["cosine"] > 0.25) | (evidence["print"] > 0)
    evidence, shown, group = evidence[telling], shown[telling], group[telling]
    # A small set says less than a large one, but not in proportion, since its pictures are much alike.
    share = np.bincount(group, shown).clip(1) ** -0.6 * [1 if kind == "half" else 0.4 for _, kind, _ in groups]
    share /= share[group][shown].sum()

    tests = {test: _Test(evidence, signs) for test, signs in TESTS.items()}
    cost = least = np.array([STRICT_COST if kind == "one" or name in look_alikes else COST for name, kind, _ in groups])
    for damping in np.linspace(1, 0.4, ROUNDS):
        _minimise(
            list(tests.values()), torch.tensor(shown), torch.tensor(share[group] * np.where(shown, 1, cost[group]))
        )
        weights = {name: test.weights() for name, test in tests.items()}
        false = [0 if name in look_alikes else _false_alarms(own, weights) for name, _, own in groups]
        cost = (cost * ((np.array(false) + 1) / (FALSE_ALARMS + 1)).clip(0.7, 2) ** damping).clip(least, 10)
    # Among look-alikes they depend much on which were taught, so there the limit holds for each user.
    for user in (user for name, _, own in groups if name in look_alikes for user in own):
        for _ in range(MOST_KIN_STEPS):
            if _false_alarms([user], weights) <= LOOK_ALIKE_FALSE_ALARMS:
                break
            weights["this"]["kin"] = round(weights["this"]["kin"] - KIN_STEP, 2)
    return weights


def _false_alarms(users: Sequence[Trial], weights: Weights) -> float:
    row = figures(users, Calibrator(weights))
    return row.get("false", row.get("false1", 0))


class _Test:
    """Weights are squares, so that each keeps its sign, on evidence scaled to a spread of 1."""

    def __init__(self, evidence: np.ndarray, signs: Mapping[str, int]) -> None:
        self.kinds, self.signs = list(signs), torch.tensor(list(signs.values()))
        columns = torch.tensor(np.stack([evidence[kind] for kind in signs], 1), dtype=torch.float64)
        self.mean, self.spread = columns.mean(0), columns.std(0) + 1e-6
        self.columns = (columns - self.mean) / self.spread
        self.roots = torch.full((len(signs),), 0.7, dtype=torch.float64, requires_grad=True)
        self.bias = torch.ones((), dtype=torch.float64, requires_grad=True)

    def log_chance(self) -> Tensor:
        return functional.logsigmoid(self.columns @ (self.signs * self.roots**2) + self.bias)

    def weights(self) -> dict[str, float]:
        slopes = self.signs * self.roots.detach() ** 2 / self.spread
        values = [*slopes.tolist(), float(self.bias.detach() - slopes @ self.mean)]
        return {kind: round(value, 2) + 0.0 for kind, value in zip([*self.kinds, "bias"], values, strict=True)}


def _minimise(tests: Sequence[_Test], shown: Tensor, weights: Tensor) -> None:
    parameters = [parameter for test in tests for parameter in (test.roots, test.bias)]
    optimiser = torch.optim.LBFGS(parameters, max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        right = torch.stack([test.log_chance() for test in tests]).sum(0).clamp(max=-1e-9)
        total = -(weights * torch.where(shown, right, torch.log(-torch.expm1(right)))).sum()
        total = total + DECAY * sum((test.roots**4).sum() for test in tests)
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]

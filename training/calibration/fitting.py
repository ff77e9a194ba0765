"""The calibrators' weights: those under which the labelled cases are likeliest, with a wrong answer costing more."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from model.checkpoint import Regions
from model.regions.decide import Decider
from model.regions.verify.evidence import COLUMN, FROM_CHECK, FROM_RIVALS, KINDS, RULES
from model.tuning import Calibrators, Tests
from training.calibration.figures import figures
from training.calibration.trials import Case

Signs = Mapping[str, Mapping[str, int]]
"""The evidence that each test uses, and the sign that its weight must have."""

TESTS: Signs = {
    "alike": dict.fromkeys(("whitened", "nearest", "verifier_whitened", "colour", "share", "blur", "words"), 1)
    | dict.fromkeys(("size", "strange", *FROM_RIVALS), -1),
    "read": {"print": 1, "writing": -1},
    "kin": dict.fromkeys(("nearest", "verifier_whitened", "colour", "share", "print"), 1) | {"strange": -1},
}
NEED_A_CHECK = {*FROM_CHECK, "rival_verifier", "rival_print"}
COST, LOOKED_COST = 0.8, 4.0
"""Of a wrong answer against a miss. A track that has only been looked at can wait for its check."""
TWINS_WEIGHT, TWINS_COST = 0.2, 10.0
"""A set of twins counts for less, and its wrong answers for more: it sets only the weights of rivals and of kin."""
NEAR_COST = 9.0
"""A set's nearest things are seldom as alike as two backpacks in one home, so their false alarms count for more."""
FALSE_ALARMS = 4.5
"""Percent, on the worst set."""
BIAS_STEP, MOST_STEPS = 0.1, 100
DECAY = 4e-3
TELLING = 0.2
"""A track that has a lower cosine with an absent object is so plainly not it that it would only slow the fit."""


def fit(
    sets: Mapping[str, Sequence[Case]],
    tuning: Regions,
    twins: Collection[str] = (),
    made_up: Collection[str] = (),
    tests: Signs = TESTS,
) -> Calibrators:
    """The likeliest weights, made stricter until every real set but those of `twins` keeps the limit of false alarms.

    A set of twins gives only its users of several objects: from one carton, nothing says that it has twins.
    """
    sets = {
        name: [one for one in cases if name not in twins or one.kind in ("all", "half")] for name, cases in sets.items()
    }
    twins = [name for name in twins if name in sets]
    plain = {name: cases for name, cases in sets.items() if name not in twins}

    def likeliest(checked: bool) -> Tests:
        """The twins set only the weights of rivals and of kin, so that they make no other thing harder to find."""
        cost, rivalry = COST if checked else LOOKED_COST, tuning.decision.rivalry
        known = KINDS.keys() - (() if checked else NEED_A_CHECK)
        for_all = {name: signs for name, signs in tests.items() if name not in KINDS}
        first = _minimise(_Table.of(plain, twins, checked), _only(for_all, known - FROM_RIVALS.keys()), cost, rivalry)
        rivals = _only(for_all, known & FROM_RIVALS.keys())
        second = _minimise(_Table.of(sets, twins, checked), rivals, cost, rivalry, first)
        if not twins or for_all == tests:
            return second
        only_twins = _Table.of({name: sets[name] for name in twins}, twins, checked)
        return _minimise(only_twins, _only(tests, known) | _only(for_all, ()), cost, rivalry, second)

    calibrators, limited = Calibrators(looked=likeliest(False), checked=likeliest(True)), plain.keys() - made_up
    for name in sorted(limited):
        empty = [case for case in sets[name] if not case.shown]
        for _ in range(MOST_STEPS):
            row = figures(empty, Decider(tuning.model_copy(update={"calibrators": calibrators})))
            if max(row.get("false", 0), row.get("false1", 0)) <= FALSE_ALARMS:
                break
            for _, weights in calibrators:
                weights["alike"]["bias"] = round(weights["alike"]["bias"] - BIAS_STEP, 2)
    return calibrators


def _only(tests: Signs, kinds: Collection[str]) -> dict[str, Mapping[str, int]]:
    return {test: {kind: sign for kind, sign in signs.items() if kind in kinds} for test, signs in tests.items()}


@dataclass(frozen=True)
class _Table:
    """A row is a track and an object. A question is whether one object is in one picture."""

    evidence: Tensor
    thing: Tensor
    """(rows,): rows with the same number are rivals for one track."""
    question: Tensor
    shown: Tensor
    """(questions,), as is the rest."""
    weight: Tensor

    @classmethod
    def of(cls, sets: Mapping[str, Sequence[Case]], twins: Collection[str], checked: bool) -> "_Table":
        rows, things = [], []
        questions: list[int] = []
        asked: dict[tuple[int, int, bool], int] = {}
        weight: list[float] = []
        for name, cases in sets.items():
            for kind in sorted({case.kind for case in cases}):
                own = [case for case in cases if case.kind == kind]
                # A small set says less than a large one, but not in proportion, since its pictures are much alike.
                share = max(sum(len(case.shown) for case in own), 1) ** -0.7
                right, wrong = (TWINS_WEIGHT, TWINS_WEIGHT * TWINS_COST) if name in twins else (1, 1)
                wrong *= NEAR_COST if kind == "near" else 1
                for case in own:
                    for track, index, is_it in _pairs(case, checked):
                        rows.append(case.claims.evidence[track, index])
                        things.append((id(case), track))
                        questions.append(asked.setdefault((id(case), index, is_it), len(asked)))
                weight += [share * (right if is_it else wrong) for _, _, is_it in list(asked)[len(weight) :]]
        shown = torch.tensor([is_it for _, _, is_it in asked])
        thing = torch.from_numpy(np.unique(things, axis=0, return_inverse=True)[1].ravel())
        scaled = torch.tensor(weight) / torch.tensor(weight)[shown].sum()
        return cls(torch.tensor(np.array(rows), dtype=torch.float64), thing, torch.tensor(questions), shown, scaled)


def _pairs(case: Case, checked: bool) -> list[tuple[int, int, bool]]:
    """A track, an object, and whether the track may be it. Where the true box is not known, any track may be."""
    pairs = []
    for track in np.flatnonzero(case.claims.checked | (not checked)).tolist():
        box = case.claims.boxes[track]
        cosine, must_read, label = case.claims.evidence[track].T[[COLUMN[kind] for kind in ("cosine", *RULES)]]
        for index in np.flatnonzero((cosine > TELLING) & (label >= must_read)).tolist():  # Or a rule decides.
            truth = case.shown.get(index)
            is_it = index in case.shown and (truth is None or truth.holds_centre_of(box))
            if index not in case.unjudged and (is_it or truth is None or not truth.shared_area(box)):
                pairs.append((track, index, is_it))
    return pairs


class _Test:
    """Weights are squares, so that each keeps its sign, on evidence scaled to a spread of 1.

    Given `fixed` weights and their bias, it only adds to them, and changes nothing where its own evidence is 0.
    """

    def __init__(
        self, evidence: Tensor, signs: Mapping[str, int], fixed: Mapping[str, float] | None, name: str
    ) -> None:
        self.kinds, self.signs, self.fixed = list(signs), torch.tensor(list(signs.values())), fixed or {}
        columns = evidence[:, [COLUMN[kind] for kind in signs]]
        self.counts = evidence[:, COLUMN[name]] if name in COLUMN else evidence.new_ones(len(evidence))
        shares = self.counts / self.counts.sum().clamp(1e-9)
        self.mean = shares @ columns * (not fixed)
        self.spread = (shares @ (columns - self.mean).square()).sqrt() + (0.005 if name in COLUMN else 0.03)
        self.columns = (columns - self.mean) / self.spread
        self.offset = evidence @ evidence.new_tensor([self.fixed.get(kind, 0) for kind in KINDS])
        self.roots = torch.full((len(signs),), 0.7, dtype=torch.float64, requires_grad=True)
        self.bias = torch.tensor(self.fixed.get("bias", 0), dtype=torch.float64, requires_grad=not fixed)

    def log_chance(self) -> Tensor:
        return self.counts * functional.logsigmoid(
            self.offset + self.columns @ (self.signs * self.roots**2) + self.bias
        )

    def weights(self) -> dict[str, float]:
        slopes = self.signs * self.roots.detach() ** 2 / self.spread
        values = [*slopes.tolist(), float(self.bias.detach() - slopes @ self.mean)]
        own = {kind: round(value, 2) + 0.0 for kind, value in zip([*self.kinds, "bias"], values, strict=True)}
        return {kind: weight for kind, weight in self.fixed.items() if kind != "bias"} | own


def _minimise(table: _Table, signs: Signs, cost: float, rivalry: float, fixed: Tests | None = None) -> Tests:
    tests = {name: _Test(table.evidence, own, (fixed or {}).get(name), name) for name, own in signs.items()}
    parameters = [parameter for test in tests.values() for parameter in (test.roots, test.bias)]
    optimiser = torch.optim.LBFGS(parameters, max_iter=120, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        surprise = -torch.stack([test.log_chance() for test in tests.values()]).sum(0)
        odds = 1 / torch.expm1(surprise.clamp(1e-9, 50))
        rivals = torch.zeros_like(odds).index_add(0, table.thing, odds)[table.thing] - odds
        confidence = odds / (1 + odds + rivalry * rivals)
        best = odds.new_zeros(len(table.shown)).scatter_reduce(0, table.question, confidence, "amax")
        # The floors keep a wrong label, or a thing that shows an untaught side, from outweighing the rest.
        losses = -torch.where(table.shown, (best + 1e-3).log(), cost * (1 - best + 1e-3).log())
        total = (table.weight * losses).sum() + DECAY * sum((test.roots**4).sum() for test in tests.values())
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return {name: test.weights() for name, test in tests.items()}

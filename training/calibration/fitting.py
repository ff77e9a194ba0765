"""The calibrators' weights: those under which the labelled cases are likeliest, with a wrong answer costing more."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whatsit.model.checkpoint import Regions
from whatsit.model.regions.decide import Decider
from whatsit.model.regions.verify.evidence import COLUMN, FROM_CHECK, FROM_RIVALS, KINDS, RULES
from whatsit.model.tuning import Calibrators, Decision, Weights
from whatsit.training.calibration.figures import figures
from whatsit.training.calibration.trials import Case

Signs = Mapping[str, int]
"""The evidence that a test uses, and the sign that each weight must have."""

PAIRS = "verifier_pairs", "backbone_pairs"
LIKENESS = ("whitened", "verifier_whitened", *PAIRS, "colour", "share", "words")
ALIKE: Signs = dict.fromkeys((*LIKENESS, "nearest", "blur"), 1) | dict.fromkeys(("size", "strange", *FROM_RIVALS), -1)
AMONG_KIN: Signs = dict.fromkeys((*LIKENESS, "size"), 1) | {"strange": -1}
"""Elsewhere a small thing is allowed lower scores. Among its kin it needs higher ones."""
NO_TEST: Weights = {"bias": 80}
NEED_A_CHECK = {*FROM_CHECK, "rival_verifier", "rival_print"}
COST, LOOKED_COST = 0.8, 3.0
"""Of a wrong answer against a miss. A track that has only been looked at can wait for its check."""
TWINS_WEIGHT, TWINS_COST = 0.2, 30.0
"""A set of twins counts for less, and its wrong answers for more: it sets only the weights of rivals."""
MADE_UP_WEIGHT = 0.15
"""Made-up covers teach what keypoints and words are worth. Some share a photo, so they must not decide the rest."""
KIN_COST, KIN_DECAY = 6.0, 0.01
NEAR_COST = 9.0
"""A set's nearest things are seldom as alike as two backpacks in one home, so their false alarms count for more."""
FALSE_ALARMS = 3.0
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
    signs: Signs = ALIKE,
) -> Calibrators:
    """The likeliest weights, made stricter until every real set but those of `twins` keeps the limit of false alarms.

    Without twins, the checkpoint keeps its test among kin. A set of twins gives only its users of several objects.
    """
    sets = {
        name: [one for one in cases if name not in twins or one.kind in ("all", "half")] for name, cases in sets.items()
    }
    twins = [name for name in twins if name in sets]
    plain = {name: cases for name, cases in sets.items() if name not in twins}

    def likeliest(checked: bool) -> Weights:
        """The twins set only the weights of rivals, so that they make no other thing harder to find."""
        cost = COST if checked else LOOKED_COST
        known = {kind: sign for kind, sign in signs.items() if checked or kind not in NEED_A_CHECK}
        own, rivals = ({k: sign for k, sign in known.items() if (k in FROM_RIVALS) == are} for are in (False, True))
        first = _minimise(_Table.of(plain, twins, made_up, checked), own, cost, tuning.decision)
        return (
            _minimise(_Table.of(sets, twins, made_up, checked), rivals, cost, tuning.decision, first)
            if rivals
            else first
        )

    calibrators = Calibrators(looked=likeliest(False), checked=likeliest(True), kin=NO_TEST)
    limited = plain.keys() - made_up
    for name in sorted(limited):
        calibrators = shifted(sets[name], tuning.model_copy(update={"calibrators": calibrators}))
    decider = Decider(tuning.model_copy(update={"calibrators": calibrators}))
    among_kin = _among_kin([case for name in twins for case in sets[name]], decider)
    return calibrators.model_copy(update={"kin": among_kin or tuning.calibrators.kin})


def shifted(cases: Sequence[Case], tuning: Regions) -> Calibrators:
    """The tuning's calibrators, made as much stricter as these cases need to keep the limit of false alarms."""
    empty, calibrators = [case for case in cases if not case.shown], tuning.calibrators.model_copy(deep=True)
    for _ in range(MOST_STEPS):
        row = figures(empty, Decider(tuning.model_copy(update={"calibrators": calibrators})))
        if max(row.get("false", 0), row.get("false1", 0)) <= FALSE_ALARMS:
            break
        for weights in (calibrators.looked, calibrators.checked):
            weights["bias"] = round(weights["bias"] - BIAS_STEP, 2)
    return calibrators


def _among_kin(cases: Sequence[Case], decider: Decider) -> Weights | None:
    """From the packs that would be named, or nearly, without this test."""
    rows, shown = [], []
    for case in cases:
        confidence = decider.confidence(case.claims) * (case.claims.evidence[..., COLUMN["kin"]] > 0.5)
        for index in np.flatnonzero(confidence.max(0, initial=0) > 0.3).tolist():
            rows.append(case.claims.evidence[confidence[:, index].argmax(), index])
            shown.append(index in case.shown)
    if len(set(shown)) < 2:
        return None
    test, right = _Test(torch.tensor(np.array(rows), dtype=torch.float64), AMONG_KIN, None, 0.005), torch.tensor(shown)

    def loss() -> Tensor:
        chance = test.log_odds().sigmoid()  # Some twins have the same front, so a wrong one's cost has a floor.
        return -torch.where(right, (chance + 0.02).log(), KIN_COST * (1.1 - chance).log()).sum() / right.sum()

    return test.fitted(loss, KIN_DECAY)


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
    def of(
        cls, sets: Mapping[str, Sequence[Case]], twins: Collection[str], made_up: Collection[str], checked: bool
    ) -> _Table:
        rows, things = [], []
        questions: list[int] = []
        asked: dict[tuple[int, int, bool], int] = {}
        weight: list[float] = []
        for name, cases in sets.items():
            for kind in sorted({case.kind for case in cases}):
                own = [case for case in cases if case.kind == kind]
                # A small set says less than a large one, but not in proportion, since its pictures are much alike.
                share = max(sum(len(case.shown) for case in own), 1) ** -0.7
                share *= MADE_UP_WEIGHT if name in made_up else 1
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

    def __init__(self, evidence: Tensor, signs: Signs, fixed: Weights | None, least_spread: float = 0.03) -> None:
        self.kinds, self.signs, self.fixed = list(signs), torch.tensor(list(signs.values())), fixed or {}
        columns = evidence[:, [COLUMN[kind] for kind in signs]]
        self.mean = columns.mean(0) * (not fixed)
        self.spread = (columns - self.mean).square().mean(0).sqrt() + least_spread
        self.columns = (columns - self.mean) / self.spread
        self.offset = evidence @ evidence.new_tensor([self.fixed.get(kind, 0) for kind in KINDS])
        self.roots = torch.full((len(signs),), 0.7, dtype=torch.float64, requires_grad=True)
        self.bias = torch.tensor(self.fixed.get("bias", 0), dtype=torch.float64, requires_grad=not fixed)

    def log_odds(self) -> Tensor:
        return self.offset + self.columns @ (self.signs * self.roots**2) + self.bias

    def fitted(self, loss: Callable[[], Tensor], decay: float) -> Weights:
        optimiser = torch.optim.LBFGS([self.roots, self.bias], max_iter=120, line_search_fn="strong_wolfe")

        def step() -> Tensor:
            optimiser.zero_grad()
            total = loss() + decay * (self.roots**4).sum()
            total.backward()  # type: ignore[no-untyped-call]
            return total

        optimiser.step(step)  # type: ignore[no-untyped-call]
        slopes = self.signs * self.roots.detach() ** 2 / self.spread
        values = [*slopes.tolist(), float(self.bias.detach() - slopes @ self.mean)]
        own = {kind: round(value, 2) + 0.0 for kind, value in zip([*self.kinds, "bias"], values, strict=True)}
        return {kind: weight for kind, weight in self.fixed.items() if kind != "bias"} | own


def _minimise(table: _Table, signs: Signs, cost: float, tuning: Decision, fixed: Weights | None = None) -> Weights:
    test = _Test(table.evidence, signs, fixed)

    def loss() -> Tensor:
        odds = 1 / ((-test.log_odds().clamp(-50, 50)).exp() + 1 / tuning.most_odds)
        rivals = torch.zeros_like(odds).index_add(0, table.thing, odds)[table.thing] - odds
        confidence = odds / (1 + odds + tuning.rivalry * rivals)
        best = odds.new_zeros(len(table.shown)).scatter_reduce(0, table.question, confidence, "amax")
        # The floors keep a wrong label, or a thing that shows an untaught side, from outweighing the rest.
        losses = -torch.where(table.shown, (best + 1e-3).log(), cost * (1 - best + 1e-3).log())
        return (table.weight * losses).sum()

    return test.fitted(loss, DECAY)

import subprocess
import sys

import numpy as np
import pytest

from whatsit.model.box import WHOLE
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.regions.decide import Claims, Decider
from whatsit.model.regions.verify.evidence import evidence_of
from whatsit.training.calibration.figures import figures
from whatsit.training.calibration.fitting import FALSE_ALARMS, fit
from whatsit.training.calibration.trials import Case

REGIONS = Checkpoint.load("default").description.regions


def case(kind, shown, checked=True, **evidence):
    yes = np.ones((1, 1), bool)
    claims = Claims([WHOLE], evidence_of(1, **evidence)[None], np.array([checked]), yes, [()], ~yes)
    return Case(kind, claims, {0: None} if shown else {})


def made_up(gap, seed, **rest):
    draw = np.random.default_rng(seed)
    return [
        case("half", shown, cosine=0.5, whitened=draw.normal(0.4 + gap * shown, 0.06), **rest) for shown in [0, 1] * 800
    ]


def decider(calibrators):
    return Decider(REGIONS.model_copy(update={"calibrators": calibrators}))


def test_the_figures_are_those_counted_by_hand():
    tests = {"whitened": 1, "bias": 0}
    odds = {True: [9, 9, 0.5, 0.001], False: [9, 0.5, 0.5, 0.001, 0.001]}
    cases = [case("half", shown, whitened=np.log(one)) for shown, some in odds.items() for one in some]
    simple = decider(REGIONS.calibrators.model_copy(update={"checked": tests}))
    assert figures(cases, simple) == pytest.approx({"found": 50, "led": 75, "false": 20, "stray": 60})


def test_false_alarms_stay_down_on_a_hard_set_that_was_not_fitted_on():
    fresh = figures(made_up(0.12, 9), decider(fit({"hard": made_up(0.12, 0)}, REGIONS)))
    assert fresh["false"] == pytest.approx(FALSE_ALARMS, abs=1.5)  # The likeliest weights alone would give 11.
    assert fresh["found"] > 40


def test_a_set_of_twins_makes_it_stricter_only_where_there_is_a_rival():
    sets = {"plain": made_up(0.3, 0), "twins": [*made_up(0.08, 1, rival_print=2)]}
    fitted = decider(fit(sets, REGIONS, twins=["twins"]))
    assert figures(made_up(0.08, 2, rival_print=2), fitted)["false"] < 5
    assert figures(made_up(0.3, 3), fitted)["found"] > 95


def test_a_folder_without_labels_is_refused_in_a_sentence(tmp_path):
    command = [sys.executable, "-m", "whatsit.training.calibration", "default", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 1 and done.stderr.startswith("Calibration needs a labelled set")

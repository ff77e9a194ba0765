"""The loop alone, with a learner small enough to work out by hand."""

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from whatsit.model.checkpoint import Checkpoint, Description
from whatsit.training.errors import RecipeError
from whatsit.training.job import Job, Learner
from whatsit.training.loop import Loop
from whatsit.training.machine import Machine
from whatsit.training.recipe import Recipe, Schedule
from whatsit.training.state import RunFolder


class Walker(Learner):
    """Under a constant gradient, each of Adam's steps is as long as the learning rate."""

    def __init__(self, slope=-1.0):
        super().__init__()
        self.place, self.slope, self.seen = nn.Parameter(torch.zeros(1)), slope, []

    def losses(self, episode):
        self.seen.append(episode)
        yield self.slope * self.place.sum() / 4
        yield self.slope * self.place.sum() * 3 / 4

    def score(self, episode):
        return -abs(self.place.item() - 2)

    def export(self):
        return Checkpoint(Description(), {"place": self.place.detach().numpy()})


def run(
    tmp_path, learner, total, episodes=lambda number, seed: number, validation=None, dtype=torch.float32, **schedule
):
    schedule = {"episodes": total, "episodes_per_update": 2, "learning_rate": 1, **schedule}
    recipe = Recipe(trainer="walk", schedule=Schedule(**schedule))
    folder = RunFolder(tmp_path / "walker")
    Loop(Job(learner, episodes, validation), recipe, Machine(torch.device("cpu"), dtype), folder).run()
    return Checkpoint.load(folder.out)


def curve(tmp_path, name):
    events = EventAccumulator(str(tmp_path / "walker.run" / "curves")).Reload().Scalars(name)
    return np.array([(event.step, event.value) for event in events])


def fail_at(last):
    def episodes(number, seed):
        if number == last:
            raise KeyboardInterrupt
        return number

    return episodes


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_episodes_accumulate_and_the_rate_halves(tmp_path, dtype):
    learner = Walker()
    checkpoint = run(tmp_path, learner, total=7, halve_at=[4], dtype=dtype)
    assert learner.seen == list(range(7))
    assert checkpoint.tensors["place"] == pytest.approx([1 + 1 + 0.5 + 0.5])
    assert curve(tmp_path, "training/loss") == pytest.approx(np.array([(2, 0), (4, -1), (6, -2), (7, -2.5)]))
    assert curve(tmp_path, "training/learning_rate")[:, 1].tolist() == [1, 1, 0.5, 0.5]


def test_the_best_weights_are_kept_even_across_an_interruption(tmp_path):
    schedule = {"total": 10, "validate_every": 2, "save_every": 6, "validation": lambda number, seed: number}
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, Walker(), episodes=fail_at(9), **schedule)
    learner = Walker()
    checkpoint = run(tmp_path, learner, **schedule)
    assert learner.seen == [6, 7, 8, 9]
    assert checkpoint.tensors["place"] == pytest.approx([2])
    assert checkpoint.description.training["episode"] == 4
    expected = np.array([(0, -2), (2, -1), (4, 0), (6, -1), (8, -2), (10, -3)])
    assert curve(tmp_path, "validation/score") == pytest.approx(expected, abs=1e-4)
    assert [path.name for path in (tmp_path / "walker.run").iterdir()] == ["curves"]


def test_a_run_with_other_settings_or_a_damaged_state_is_not_resumed(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, Walker(), episodes=fail_at(3), total=6, save_every=2)
    with pytest.raises(RecipeError, match=r"learning_rate was 1\.0 and is now 0\.5"):
        run(tmp_path, Walker(), total=6, save_every=2, learning_rate=0.5)
    (tmp_path / "walker.run" / "state.pt").write_bytes(b"PK")
    with pytest.raises(RecipeError, match=r"damaged.*--restart"):
        run(tmp_path, Walker(), total=6, save_every=2)


def test_a_diverged_run_writes_no_checkpoint(tmp_path):
    with pytest.raises(RecipeError, match="became nan"):
        run(tmp_path, Walker(slope=float("nan")), total=2)
    assert not (tmp_path / "walker").exists()

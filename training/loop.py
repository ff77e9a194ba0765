"""The training loop, for any learner: accumulate, update, validate, save.

An update is always of the same episodes, each under its own seed, and the processes only share them out. So a run
gives the same weights whether or not it was interrupted, and but for rounding on any number of processes.
"""

import math
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.process.prefetch import prefetch
from whatsit.training.errors import RecipeError
from whatsit.training.job import Job
from whatsit.training.machine import Machine
from whatsit.training.recipe import Recipe
from whatsit.training.seeds import derive
from whatsit.training.state import RunFolder, State, differences


@dataclass
class Progress:
    episode: int = 0
    best_score: float | None = None


class Loop[E]:
    def __init__(self, job: Job[E], recipe: Recipe, machine: Machine, folder: RunFolder, workers: int = 1) -> None:
        self.job, self.recipe, self.machine, self.folder, self.workers = job, recipe, machine, folder, workers
        self.schedule = recipe.schedule
        self.learner = job.learner.to(machine.device)
        groups = [{"params": parameters, "multiple": multiple} for parameters, multiple in self.learner.rates()]
        self.optimiser = torch.optim.Adam(groups, fused=True)
        self.scaler = torch.amp.GradScaler(machine.device.type, enabled=machine.dtype == torch.float16)
        self.progress = Progress()
        self.curves: SummaryWriter | None = None
        self.record: dict[str, Any] = {"recipe": recipe.model_dump(mode="json"), **job.facts}

    def run(self) -> None:
        """Train to the end of the schedule, from the saved state if there is one, and write the checkpoint."""
        machine, schedule = self.machine, self.schedule
        if state := machine.from_leader(self.folder.load() if machine.leads else None):
            self._resume(state)
        first, step = self.progress.episode, schedule.episodes_per_update
        updates = [
            range(start, min(start + step, schedule.episodes)) for start in range(first, schedule.episodes, step)
        ]
        mine = (number for update in updates for number in machine.share(update))
        with ExitStack() as stack:
            if machine.leads:
                self._open_curves(stack, resumed=state is not None)
            bar = stack.enter_context(
                tqdm(total=schedule.episodes, initial=first, unit="episode", mininterval=1, disable=not machine.leads)
            )
            episodes = stack.enter_context(closing(prefetch(self._episode, mine, self.workers)))
            if not first:
                score = self._validate()
                self._keep_if_best(score if self.job.starts_trained else None)
            for update in updates:
                bar.set_postfix(loss=f"{self._update(update, episodes, bar):.3f}", refresh=False)
                self.progress.episode = update.stop
                if _passes(update, schedule.validate_every) or update.stop == schedule.episodes:
                    self._keep_if_best(self._validate())
                if _passes(update, schedule.save_every):
                    self._save()
        if machine.leads:
            kept = self._export() if self.progress.best_score is None else Checkpoint.load(self.folder.best)
            self.job.finish(kept).save(self.folder.out)
            self.folder.finish()
            if not (episode := kept.description.training["episode"]):
                self._say("Training did no better on the held-out objects, so the weights that it began with are kept.")
            self._say(f"Wrote {self.folder.out}, from episode {episode}.")

    def _episode(self, number: int) -> E:
        return self.job.episodes(number, self.recipe.seed)

    def _update(self, update: range, episodes: Iterator[E], bar: tqdm) -> float:
        self.learner.train()
        loss = torch.zeros((), device=self.machine.device)
        for number in self.machine.share(update):
            episode = next(episodes)
            torch.manual_seed(derive(self.recipe.seed, "training", number))
            for term in self.learner.losses(episode):
                torch.autograd.backward(self.scaler.scale(term / len(update)))
                loss += term.detach() / len(update)
            bar.update(min(self.machine.world, update.stop - number))
        gradients = []
        for group in self.optimiser.param_groups:
            group["lr"] = self.schedule.rate(update.start) * group["multiple"]
            for parameter in group["params"]:
                if parameter.grad is None:  # In a short last update a process may have had no episode.
                    parameter.grad = torch.zeros_like(parameter)
                gradients.append(parameter.grad)
        self.machine.add_up([loss, *gradients])
        if not math.isfinite(loss):
            raise RecipeError(
                "diverged", f"The loss became {float(loss)} by episode {update.stop}. Lower schedule.learning_rate."
            )
        self.scaler.scale(loss)  # Starts the scaler of a process that has had no episode yet.
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        self._plot("training/loss", float(loss), update.stop)
        self._plot("training/learning_rate", self.schedule.rate(update.start), update.stop)
        return float(loss)

    @torch.no_grad()
    def _validate(self) -> float | None:
        """Always on the same episodes, and never on more than the run trains on, so that a trial run stays short."""
        validation, seed = self.job.validation, self.recipe.seed
        count = min(self.schedule.validation_episodes, self.schedule.episodes)
        if validation is None or not count:
            return None
        self.learner.eval()
        scores = torch.zeros(count, dtype=torch.float64, device=self.machine.device)
        mine = self.machine.share(range(count))
        episodes = prefetch(lambda number: validation(number, seed), mine, self.workers)
        for number, episode in zip(mine, episodes, strict=True):
            torch.manual_seed(derive(seed, "validation", number))
            scores[number] = self.learner.score(episode)
        self.machine.add_up([scores])
        score = float(scores.mean())
        self._plot("validation/score", score, self.progress.episode)
        self._say(f"Validation after {self.progress.episode} episodes: {score:.2f}")
        return score

    def _keep_if_best(self, score: float | None) -> None:
        if score is not None and (self.progress.best_score is None or score > self.progress.best_score):
            self.progress.best_score = score
            if self.machine.leads:
                self._export().save(self.folder.best)

    def _export(self) -> Checkpoint:
        checkpoint = self.learner.export()
        record = {**self.record, "episode": self.progress.episode, "validation": self.progress.best_score}
        return replace(checkpoint, description=checkpoint.description.model_copy(update={"training": record}))

    def _save(self) -> None:
        if self.curves:
            self.curves.flush()
            parts = {name: getattr(self, name).state_dict() for name in ("learner", "optimiser", "scaler")}
            self.folder.save({"record": self.record, "progress": vars(self.progress), **parts})

    def _resume(self, state: State) -> None:
        if changed := differences(state["record"], self.record):
            raise RecipeError(
                "other_run",
                f"{self.folder.path} holds an unfinished run with other settings or data: {'; '.join(changed)}. "
                "Repeat its command to resume it, or add --restart to discard it.",
            )
        self.learner.load_state_dict(state["learner"])
        self.optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        self.progress = Progress(**state["progress"])
        self._say(f"Resuming after episode {self.progress.episode}.")

    def _open_curves(self, stack: ExitStack, resumed: bool) -> None:
        if not resumed:
            shutil.rmtree(self.folder.curves, ignore_errors=True)
        # What a killed run plotted after its last save is plotted again.
        repeated = self.progress.episode + 1 if resumed else None
        self.curves = stack.enter_context(SummaryWriter(self.folder.curves, purge_step=repeated))

    def _plot(self, name: str, value: float, episode: int) -> None:
        if self.curves:
            self.curves.add_scalar(name, value, episode)

    def _say(self, line: str) -> None:
        if self.machine.leads:
            tqdm.write(line)


def _passes(update: range, every: int) -> bool:
    return update.stop // every > update.start // every

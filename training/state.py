"""The folder beside a checkpoint that lets a killed run go on."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from whatsit.training.errors import RecipeError

FORMAT = 1
State = dict[str, Any]


@dataclass(frozen=True)
class RunFolder:
    out: Path

    @property
    def path(self) -> Path:
        return self.out.with_name(f"{self.out.name}.run")

    @property
    def state(self) -> Path:
        return self.path / "state.pt"

    @property
    def best(self) -> Path:
        return self.path / "best.safetensors"

    @property
    def curves(self) -> Path:
        return self.path / "curves"

    @property
    def scratch(self) -> Path:
        return self.path / "scratch"

    def save(self, state: State) -> None:
        partial = self.state.with_suffix(".partial")
        with partial.open("wb") as file:
            torch.save({"format": FORMAT, **state}, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.state)

    def load(self) -> State | None:
        if not self.state.exists():
            return None
        try:
            state: State = torch.load(self.state, map_location="cpu", weights_only=True)
            if state["format"] == FORMAT:
                return state
        except Exception:  # torch raises whatever its archive reader or unpickler does.
            pass
        raise RecipeError("bad_state", f"{self.state} is damaged or of another version. Add --restart to discard it.")

    def forget(self) -> None:
        """The state goes first, so that it never outlives the best weights that it speaks of."""
        self.state.unlink(missing_ok=True)
        self.best.unlink(missing_ok=True)

    def finish(self) -> None:
        self.forget()
        shutil.rmtree(self.scratch, ignore_errors=True)


def differences(was: Any, now: Any, name: str = "") -> list[str]:
    if isinstance(was, dict) and isinstance(now, dict):
        return [found for key in was | now for found in differences(was.get(key), now.get(key), f"{name}.{key}")]
    return [] if was == now else [f"{name[1:]} was {was} and is now {now}"]

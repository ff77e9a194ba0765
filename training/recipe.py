"""Recipes: TOML files that hold every choice of a training run."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from whatsit.training.errors import RecipeError

SHIPPED = Path(__file__).parent / "recipes"
Table = dict[str, Any]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Schedule(Section):
    """Every count is of episodes, whatever the number of processes."""

    episodes: int = Field(ge=1)
    episodes_per_update: int = Field(default=16, ge=1)
    learning_rate: float = Field(default=1e-4, gt=0)
    halve_at: tuple[int, ...] = ()
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    validate_every: int = Field(default=1000, ge=1)
    validation_episodes: int = Field(default=60, ge=0)
    save_every: int = Field(default=160, ge=1)

    def rate(self, episode: int) -> float:
        return self.learning_rate * 0.5 ** sum(episode >= mark for mark in self.halve_at)


class Recipe(Section):
    """Each trainer adds its own sections."""

    trainer: str
    seed: int = 0
    schedule: Schedule


def shipped() -> list[str]:
    return sorted(path.relative_to(SHIPPED).with_suffix("").as_posix() for path in SHIPPED.rglob("*.toml"))


def read_table(name: str, overrides: Sequence[str] = ()) -> Table:
    """A shipped recipe or a file, on top of the one that it `extends`, under overrides such as `model.scale=16`."""
    table = _read(name, Path(), ())
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise RecipeError("bad_recipe", f"--set {override} should look like schedule.learning_rate=0.001.")
        try:
            change = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            change = value  # A word needs no quotes.
        for part in reversed(key.strip().split(".")):
            change = {part: change}
        table = _merge(table, change)
    return table


def validate[S: BaseModel](kind: type[S], table: Table) -> S:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
            for fault in error.errors()
        ]
        raise RecipeError("bad_recipe", "The recipe can't be used. " + "; ".join(faults)) from None


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> Table:
    path = (SHIPPED / f"{name}.toml" if name in shipped() else folder / name).resolve()
    if not path.is_file():
        raise RecipeError("bad_recipe", f"{name} is neither a file nor a shipped recipe: {', '.join(shipped())}.")
    if path in children:
        raise RecipeError("bad_recipe", f"{path} extends itself.")
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise RecipeError("bad_recipe", f"{path} is not TOML in UTF-8: {error}") from None
    parent = table.pop("extends", None)
    return table if parent is None else _merge(_read(str(parent), path.parent, (*children, path)), table)


def _merge(base: Table, changes: Table) -> Table:
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both else value
    return merged

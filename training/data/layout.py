"""Open a data set in whichever layout it has."""

from dataclasses import dataclass
from pathlib import Path

from whatsit.training.data import folders, labelled, orbit
from whatsit.training.data.catalogue import User
from whatsit.training.errors import DataError
from whatsit.training.seeds import random

SPLITS = ("train", "validation", "test")
_HELD_OUT_SHARE = 5
"""Without a validation folder, one object in this many is held out."""


@dataclass(frozen=True)
class DataSet:
    root: Path
    scratch: Path
    """Where plain files are unpacked."""
    side: int
    """The longest side that they are unpacked at."""

    def __post_init__(self) -> None:
        if not self.root.is_dir():
            raise DataError("wrong_layout", f"{self.root} is not a folder.")

    @property
    def splits(self) -> list[str]:
        """Empty where the root is itself one split. An object may be called "train", so a split must hold folders."""
        return [split for split in SPLITS if any((self.root / split).glob("[!.]*/"))]

    def read(self, split: str) -> tuple[User, ...]:
        """A set without splits is read whole. Plain folders count as one user's."""
        if self.splits and split not in self.splits:
            raise DataError("wrong_layout", f"{self.root} has no {split} split, only {' and '.join(self.splits)}.")
        folder = self.root / split if self.splits else self.root
        if orbit.is_orbit(folder):
            return orbit.read_split(folder)
        if labelled.is_labelled(folder):
            return (labelled.read_labelled(folder, self.scratch, self.side),)
        return (User("all", folders.read_things(folder, self.scratch, self.side)),)

    def for_training(self) -> tuple[tuple[User, ...], tuple[User, ...]]:
        """The training users and the validation users, who share no object. Under ten objects none is held out."""
        users = self.read("train")
        if "validation" in self.splits:
            return users, self.read("validation")
        if len(users) > 1:
            kept = len(users) - len(users) // _HELD_OUT_SHARE
            return users[:kept], users[kept:]
        name, things = users[0].name, users[0].things
        held = set(random(0, "held out").permutation(len(things))[: len(things) // _HELD_OUT_SHARE])
        if len(held) < 2:
            return users, ()
        training = tuple(thing for index, thing in enumerate(things) if index not in held)
        validation = tuple(thing for index, thing in enumerate(things) if index in held)
        return (User(name, training),), (User(name, validation),)

"""Each example is inspected alone. Then they are compared, to decide which of them an object is learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from whatsit.model import advice
from whatsit.model.example import Lesson
from whatsit.model.tensors import Tensors, pack, unpack

_HEAD = TypeAdapter(tuple[Lesson, bool, str])


@dataclass(frozen=True)
class Inspection:
    lesson: Lesson
    """It is `used` unless the example shows nothing."""
    tensors: Tensors
    """A few features, by which it is compared with the other examples."""
    marked: bool = False
    """Whether it has the user's own box."""
    identity: str = ""
    """A digest of the example. Examples are learnt from in this order, whatever order they came in."""
    work: Any = field(default=None, compare=False)
    """What learning from this example alone need not do again. It is not kept."""

    def to_bytes(self) -> bytes:
        head = _HEAD.dump_json((self.lesson, self.marked, self.identity))
        return head + b"\n" + pack(self.tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        head, _, tensors = data.partition(b"\n")
        lesson, marked, identity = _HEAD.validate_json(head)
        return cls(lesson, unpack(tensors), marked, identity)


@dataclass(frozen=True)
class Kinship:
    """(examples, examples): whether two may show one thing, and whether they surely do."""

    possible: NDArray[np.bool_]
    sure: NDArray[np.bool_]


def choose(inspections: Sequence[Inspection], rulings: Sequence[bool | None], kinship: Kinship) -> list[Lesson]:
    """The object is what most of its examples show or, in a tie, what the earliest does. `rulings` are the user's."""
    forced = np.array(
        [one.marked if ruling is None else ruling for one, ruling in zip(inspections, rulings, strict=True)]
    )
    open_ = np.array([one.lesson.used and ruling is None for one, ruling in zip(inspections, rulings, strict=True)])
    same_thing = _largest_group(kinship.possible, forced | open_)
    surely = _largest_group(kinship.sure, same_thing)
    lessons = []
    for number, one in enumerate(inspections):
        remark: tuple[advice.Advice, ...] = ()
        if rulings[number] is False:
            remark = (advice.SET_ASIDE,)
        elif open_[number] and not forced[number] and not surely[number]:
            remark = (advice.LOOKS_DIFFERENT if same_thing[number] else advice.ANOTHER_THING,)
        used = bool(forced[number] or same_thing[number])
        lessons.append(replace(one.lesson, advice=remark + one.lesson.advice, used=used))
    return lessons


def _largest_group(linked: NDArray[np.bool_], among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The front and the back of a thing are in one group if a view of its side is like both."""
    reach = (linked | np.eye(len(among), dtype=bool)) & among & among[:, None]
    for _ in range(len(among).bit_length()):
        reach = reach.astype(np.float32) @ reach > 0
    return np.asarray(reach[reach.sum(1).argmax()])

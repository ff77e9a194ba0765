"""What the pipeline finds in labelled photos and sweeps, up to the decision, for users with more or fewer objects."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from whatsit.model.box import Box
from whatsit.model.media.reading import read_photo
from whatsit.model.query_image import QueryImage
from whatsit.model.recognizer import Memory, Recognizer
from whatsit.model.regions.decide import Claims
from whatsit.model.regions.pipeline import RegionPipeline, Scene
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.training.calibration.labelled import LabelledSet
from whatsit.training.calibration.sweeps import Sweep, sweeps

KINDS = ("all", "half", "one", "near")
"""How many of a set's objects a user has taught. `near` is one, among the pictures of the two that are most like it."""


@dataclass(frozen=True)
class Case:
    """One user's one photo or frame. Objects are numbered as in its evidence."""

    kind: str
    claims: Claims
    shown: Mapping[int, Box | None]
    unjudged: Sequence[int] = ()
    """Objects that are partly in view, or have only just left it."""


def photo_trials(
    recognizer: Recognizer, labelled: LabelledSet, pool: Executor, kinds: Sequence[str] = KINDS
) -> list[Case]:
    features, names, pictures = labelled.learn(recognizer), list(labelled.teach), labelled.queries
    users = [("all", names, list(pictures)), *(("half", names[half::2], list(pictures)) for half in (0, 1))]
    for name in names[:: max(1, len(names) // 8)]:
        showing, others = ([path for path in pictures if (name in pictures[path]) == is_in] for is_in in (True, False))
        users.append(("one", [name], showing[:15] + others[:: max(1, len(others) // 25)][:25]))
    if "near" in kinds:
        everything = recognizer.remember(features)
        assert isinstance(everything.prototypes, RegionPrototypes)
        for name, likeness in zip(
            everything.ids, everything.prototypes.verifier @ everything.prototypes.verifier.T, strict=True
        ):
            near = {everything.ids[index] for index in np.argsort(-likeness)[:3]}
            users.append(("near", [name], [path for path in pictures if near & pictures[path].keys()]))
    users = [user for user in users if user[0] in kinds]
    memories = [recognizer.remember({name: features[name] for name in taught}) for _, taught, _ in users]

    def observe(path: Path) -> list[Case]:
        query, cases = QueryImage(read_photo(path, recognizer.photo_side)), []
        for (kind, _, paths), memory in zip(users, memories, strict=True):
            if path in paths:
                scene = recognizer.pipeline.observe(memory.prototypes, query, None)
                shown = {i: pictures[path][name] for i, name in enumerate(memory.ids) if name in pictures[path]}
                unjudged = [i for i, name in enumerate(memory.ids) if name in labelled.unjudged.get(path, ())]
                cases.append(Case(kind, _claims(recognizer, memory, scene), shown, unjudged))
        return cases

    return [case for cases in tqdm(pool.map(observe, pictures), labelled.name, len(pictures)) for case in cases]


def sweep_trials(recognizer: Recognizer, labelled: LabelledSet, pool: Executor, count: int) -> list[Case]:
    """Each sweep is seen by a user of half the objects, and by one who has only the object that it crosses."""
    features, taught = labelled.learn(recognizer), list(labelled.teach)[1::2]

    def follow(sweep: Sweep) -> list[Case]:
        cases = []
        for kind, names in (("half", taught), ("one", [sweep.name])):
            memory, scene = recognizer.remember({name: features[name] for name in names}), None
            index = memory.ids.index(sweep.name)
            for number, (frame, box) in enumerate(zip(sweep.frames, sweep.boxes, strict=True)):
                scene = recognizer.pipeline.follow(memory.prototypes, QueryImage(frame), None, scene)
                unjudged = [] if box or all(sweep.gone[max(number - 7, 0) : number + 1]) else [index]
                cases.append(Case(kind, _claims(recognizer, memory, scene), {index: box} if box else {}, unjudged))
        return cases

    made = sweeps(labelled, taught, count, seed=0)
    return [case for cases in tqdm(pool.map(follow, made), "sweeps", count) for case in cases]


def _claims(recognizer: Recognizer, memory: Memory, scene: Scene) -> Claims:
    assert isinstance(recognizer.pipeline, RegionPipeline) and isinstance(memory.prototypes, RegionPrototypes)
    return recognizer.pipeline.claims(memory.prototypes, scene)

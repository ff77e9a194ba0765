"""Teaching and recognising, as the service and the evaluator call them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from model import advice, corrections
from model.answer import Answer, Candidate
from model.checkpoint import Checkpoint
from model.cores import TEACHING_NICENESS, background_pool, cores
from model.corrections import Ruling, overrule
from model.errors import CheckpointError
from model.example import Correction, Example, Learnt
from model.media import jpeg
from model.picture import Picture
from model.pooling import Findings, Pooling, Prototypes
from model.regions.pipeline import RegionPipeline
from model.runtime import Device, Observed, OnPass, open_runtime
from model.shot import Shot
from model.tensors import pack, unpack
from model.whole_frame import WholeFrame

FEATURES_VERSION = 3
"""Raise it with any change to the networks' code or to what `learn` returns: it retires what was cached."""
ENOUGH_VARIETY = 0.04
"""Between that of a camera held still and that of two photos from different sides."""
MOST_TEACHING_THREADS = 4


@dataclass(frozen=True)
class Memory:
    """All that is needed to recognise one user's objects."""

    ids: tuple[str, ...] = ()
    prototypes: Prototypes | None = None
    rulings: tuple[Ruling, ...] = ()
    confusable: Mapping[str, str] = field(default_factory=dict)
    """For an object that is easily confused, the one that it is most like."""

    @property
    def nbytes(self) -> int:
        """Beyond the features that it was made from, which it may refer to."""
        return sum(part.nbytes for part in (self.prototypes, *self.rulings) if part)


class Recognizer:
    """Holds no user's state. Every method blocks and may be called from any thread.

    A stream's frame is worked on by the calling thread, and its tracks are checked in the background. Photos and
    teaching spread over threads that give way.
    """

    def __init__(
        self,
        checkpoint: str | Checkpoint = "default",
        *,
        cache_dir: Path | None = None,
        device: Device = "auto",
        on_pass: OnPass | None = None,
    ) -> None:
        loaded = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint.load(checkpoint)
        self.description = description = loaded.description
        if description.learner != "protonet":
            raise CheckpointError(
                "not_servable",
                f"A {description.learner} checkpoint changes the backbone for each user, so it can't run on the "
                "one compiled backbone that all users share. Evaluate it with whatsit-evaluate, and serve a protonet.",
            )
        cv2.setNumThreads(1)
        threadpool_limits(1, user_api="blas")
        self.fingerprint = f"{FEATURES_VERSION}-{loaded.digest()}"
        runtime = open_runtime(loaded, device, networks_folder(loaded, cache_dir))
        runtime = Observed(runtime, on_pass) if on_pass else runtime
        workers = background_pool("teach", min(cores(), MOST_TEACHING_THREADS), TEACHING_NICENESS)
        kind = RegionPipeline if description.regions else WholeFrame
        self.pooling: Pooling[Any, Any] = kind(loaded, runtime, workers)
        self.frame_side, self.photo_side = self.pooling.frame_side, self.pooling.photo_side
        self.preview_side = self.pooling.preview_side

    def warm(self) -> None:
        """Make a first frame as quick as the rest. Call it from as many threads at once as will work on frames."""
        self.pooling.warm()

    def learn(self, examples: Sequence[Example]) -> Learnt:
        """One object, from all of its examples, in whatever order they come."""
        order = sorted(range(len(examples)), key=lambda number: _identity(examples[number]))
        taught = self.pooling.learn([examples[number] for number in order])
        lessons = tuple(taught.lessons[place] for place in np.argsort(order))
        varied = taught.variety >= ENOUGH_VARIETY
        enough = varied and any(not lesson.advice for lesson in lessons)
        return Learnt(pack(taught.tensors), lessons, enough, () if varied else (advice.LITTLE_VARIETY,))

    def learn_correction(self, example: Example) -> bytes:
        return pack(corrections.to_tensors(self.pooling.maps(jpeg.decode(example.recording.views[0])), example.box))

    def remember(self, objects: Mapping[str, bytes], corrections: Sequence[Correction] = ()) -> Memory:
        """`objects` maps an id to `Learnt.features`. Of two corrections of one picture, the later holds."""
        if not objects:
            return Memory()
        ids = tuple(sorted(objects, key=lambda id_: (objects[id_], id_)))  # By content, so that ids change no answer.
        prototypes = self.pooling.adapt([unpack(objects[id_]) for id_ in ids])
        indices: dict[str | None, int | None] = {None: None, **{id_: index for index, id_ in enumerate(ids)}}
        locate = partial(self.pooling.locate, prototypes)
        rulings = tuple(
            Ruling.from_tensors(indices[correction.object_id], unpack(correction.features), locate)
            for correction in corrections
            if correction.object_id in indices
        )
        return Memory(ids, prototypes, rulings, {ids[one]: ids[other] for one, other in prototypes.confusable.items()})

    def recognize(self, memory: Memory, picture: Picture, *, top: int = 5, find: str | None = None) -> Answer:
        """A photo, which gets in one go the work that a stream spreads over its frames."""
        shot = Shot(picture)
        if not memory.ids:
            return Answer((), shot.advice)
        seen = self.pooling.observe(memory.prototypes, shot, _index(memory, find))
        return _answer(memory, self.pooling.decide(memory.prototypes, seen), shot, top, find)

    def watch(self) -> "Watcher":
        return Watcher(self.pooling)


class Watcher:
    """What one stream remembers of its last frames. It starts afresh when the objects change."""

    def __init__(self, pooling: Pooling[Any, Any]) -> None:
        self._pooling = pooling
        self._seen: object = None
        self._prototypes: Prototypes | None = None

    def reset(self) -> None:
        self._seen = None

    def prepare(self, picture: Picture, number: int) -> Shot:
        """Frame `number` of a video, for `see`. This part of its work can be done ahead, on other threads."""
        shot = Shot(picture)
        self._pooling.prepare(shot, number)
        return shot

    def see(self, memory: Memory, picture: Picture | Shot, *, top: int = 5, find: str | None = None) -> Answer:
        if memory.prototypes is not self._prototypes:
            self.reset()
            self._prototypes = memory.prototypes
        shot = picture if isinstance(picture, Shot) else Shot(picture)
        if not memory.ids:
            return Answer((), shot.advice)
        self._seen = self._pooling.follow(memory.prototypes, shot, _index(memory, find), self._seen)
        return _answer(memory, self._pooling.decide(memory.prototypes, self._seen), shot, top, find)


def networks_folder(checkpoint: Checkpoint, cache_dir: Path | None = None) -> Path:
    """Where its converted networks are kept. Checkpoints that differ only in their tuning share them."""
    return (cache_dir or user_cache_path("whatsit")) / f"{FEATURES_VERSION}-{checkpoint.digest(tuned=False)}"


def _identity(example: Example) -> tuple[bytes, str]:
    return hashlib.sha256(b"".join(example.recording.views)).digest(), repr(example.box)


def _index(memory: Memory, id_: str | None) -> int | None:
    return memory.ids.index(id_) if id_ in memory.ids else None


def _answer(memory: Memory, findings: Findings, shot: Shot, top: int, find: str | None) -> Answer:
    findings = overrule(findings, memory.rulings)
    confidence, present, hints = findings.confidence, findings.present, findings.hints
    ranked = np.lexsort((-confidence, ~present)).tolist()
    wanted = [index for index in ranked[top:] if memory.ids[index] == find]
    candidates = (
        Candidate(memory.ids[i], float(confidence[i]), bool(present[i]), findings.locate(i), i in hints, hints.get(i))
        for i in ranked[: top - len(wanted)] + wanted
    )
    return Answer(tuple(candidates), shot.advice)

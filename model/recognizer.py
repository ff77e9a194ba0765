"""Teaching and recognising, as the service and the evaluator call them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from whatsit.model import advice, corrections, tuning
from whatsit.model.answer import Answer, Candidate, Reading
from whatsit.model.box import Box
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.coach import Coach
from whatsit.model.corrections import Ruling, overrule
from whatsit.model.errors import CheckpointError, NotLocated
from whatsit.model.example import Correction, Example, KnownExample, Learnt
from whatsit.model.inspection import Inspection, Kinship, choose
from whatsit.model.media import jpeg
from whatsit.model.picture import Picture
from whatsit.model.pipeline import Findings, Pipeline, Prototypes
from whatsit.model.process.scheduler import Scheduler
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.pipeline import RegionPipeline
from whatsit.model.runtime import Device, Observed, OnPass, open_runtime
from whatsit.model.runtime.ocr import OcrNetworks
from whatsit.model.tensors import pack, unpack
from whatsit.model.text.aloud import read_all
from whatsit.model.text.ocr import Ocr
from whatsit.model.whole_frame import WholeFrame

FEATURES_VERSION = 10
"""Raise it with any change to the networks' code or to what `learn` returns: it retires what was cached."""
ENOUGH_VARIETY = 0.04
"""Between that of a camera held still and that of two photos from different sides."""
MOST_DECOYS = 50
"""The newest. An older "none of mine" holds only in its own scene."""


@dataclass(frozen=True)
class Memory:
    """All that is needed to recognise one user's objects."""

    ids: tuple[str, ...] = ()
    prototypes: Prototypes | None = None
    rulings: tuple[Ruling, ...] = ()
    confusable: Mapping[str, str] = field(default_factory=dict)
    """For an object that is easily confused, the one that it is most like."""
    text_apart: Mapping[str, advice.TextApart] = field(default_factory=dict)
    """For such an object, if both have labels."""
    unlearnt: tuple[str, ...] = ()
    """The objects that have no example that is used."""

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
        scheduler: Scheduler | None = None,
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
        self._runtime = runtime = open_runtime(loaded, device, networks_folder(loaded, cache_dir))
        runtime = Observed(runtime, on_pass) if on_pass else runtime
        self.scheduler = scheduler = scheduler or Scheduler()
        self._ocr = ocr = Ocr(OcrNetworks.open())
        self.pipeline: Pipeline[Any, Any] = (
            RegionPipeline(loaded, runtime, ocr, scheduler)
            if description.regions
            else WholeFrame(loaded, runtime, scheduler.lesson_parts)
        )
        self.frame_side, self.photo_side = self.pipeline.frame_side, self.pipeline.photo_side
        self.preview_side = self.pipeline.preview_side

    def warm(self) -> None:
        """Make a first frame as quick as the rest. Call it from as many threads at once as will work on frames."""
        self.pipeline.warm()

    def is_sound(self) -> bool:
        """Not after an error from which its device can't recover. Only a new process helps then."""
        return self._runtime.is_sound()

    def learn(self, examples: Sequence[Example | KnownExample]) -> Learnt:
        """One object, from all of its examples, oldest first. Order matters only if they show different things."""
        inspections = [self._inspect(one, alone=len(examples) == 1) for one in examples]
        kinship = self.pipeline.kinship(inspections) if len(examples) > 1 else Kinship(*np.ones((2, 1, 1), bool))
        lessons = choose(inspections, [one.used for one in examples], kinship)
        notes = tuple(one.to_bytes() for one in inspections) if len(examples) > 1 else ()
        used = sorted((n for n, lesson in enumerate(lessons) if lesson.used), key=lambda n: inspections[n].identity)
        if not used:
            return Learnt(b"", tuple(lessons), False, (advice.NO_EXAMPLE,), notes=notes)

        def read(place: int) -> Example:
            one = examples[used[place]]
            return one.read() if isinstance(one, KnownExample) else one

        taught = self.pipeline.learn([inspections[number] for number in used], read)
        for place, box in taught.boxes.items():
            lessons[used[place]] = replace(lessons[used[place]], box=box)
        faults = taught.advice + (() if taught.variety >= ENOUGH_VARIETY else (advice.LITTLE_VARIETY,))
        enough = not faults and any(not lessons[number].advice for number in used)
        return Learnt(pack(taught.tensors), tuple(lessons), enough, faults, taught.text, notes)

    def _inspect(self, example: Example | KnownExample, alone: bool) -> Inspection:
        if isinstance(example, KnownExample):
            return Inspection.from_bytes(example.notes)
        identity = hashlib.sha256(b"".join(example.recording.views)).hexdigest() + repr(example.box)
        return replace(self.pipeline.inspect(example, alone), marked=example.box is not None, identity=identity)

    def place_correction(
        self, memory: Memory, picture: Picture, object_id: str | None, wrong: str | None = None
    ) -> Box | None:
        """The box for a correction that has none. None if it is about the whole picture.

        "This is X" is about where X is. "None of mine" is about the thing that was given the name `wrong` or, if that
        isn't said, the thing whose name was least sure.
        """
        if not self.description.regions:
            return None
        if object_id is None:
            candidates = self.recognize(memory, picture, top=len(memory.ids)).candidates
            meant = [one for one in candidates if one.id == wrong and (one.present or one.possible)]
            least_sure = [one for one in candidates if one.present][-1:] or [one for one in candidates if one.possible]
            return next((one.box for one in meant or ([] if wrong else least_sure)), None)
        index = _index(memory, object_id)
        if index is not None:
            seen = self.pipeline.observe(memory.prototypes, QueryImage(picture), index)
            if box := self.pipeline.place(memory.prototypes, seen, index):
                return box
        raise NotLocated(
            "object_not_located", "Whatsit can't tell where that is in the picture. Take a closer picture of it alone."
        )

    def learn_correction(self, example: Example, *, names_object: bool = False) -> bytes:
        """Unless it `names_object`, the thing in its box is learnt too, as a decoy for the wrong name."""
        picture = jpeg.decode(example.recording.views[0], self.photo_side)
        tensors = corrections.to_tensors(self.pipeline.maps(picture), example.box)
        if example.box and self.description.regions and not names_object:
            tensors["decoy"] = np.frombuffer(self.learn([example]).features, np.uint8)
        return pack(tensors)

    def remember(self, objects: Mapping[str, bytes], corrections: Sequence[Correction] = ()) -> Memory:
        """`objects` maps an id to `Learnt.features`. Of two corrections of one picture, the later holds."""
        unlearnt = tuple(id_ for id_, features in objects.items() if not features)
        # By content, so that ids change no answer.
        ids = tuple(sorted(objects.keys() - unlearnt, key=lambda id_: (objects[id_], id_)))
        if not ids:
            return Memory(unlearnt=unlearnt)
        indices: dict[str | None, int | None] = {None: None, **{id_: index for index, id_ in enumerate(ids)}}
        given = [(indices[one.object_id], unpack(one.features)) for one in corrections if one.object_id in indices]
        decoys = [tensors["decoy"] for index, tensors in given if index is None and "decoy" in tensors][-MOST_DECOYS:]
        taught = [unpack(features) for features in (*(objects[id_] for id_ in ids), *(one.tobytes() for one in decoys))]
        prototypes = self.pipeline.adapt(taught)
        rulings = tuple(Ruling.from_tensors(*one, partial(self.pipeline.locate, prototypes)) for one in given)
        pairs = {one: other for one, other in prototypes.confusable.items() if max(one, other) < len(ids)}
        text_apart = {ids[one]: two for one, two in prototypes.text_apart.items() if one in pairs}
        return Memory(
            ids, prototypes, rulings, {ids[one]: ids[other] for one, other in pairs.items()}, text_apart, unlearnt
        )

    def recognize(self, memory: Memory, picture: Picture, *, top: int = 5, find: str | None = None) -> Answer:
        """A photo, which gets in one go the work that a stream spreads over its frames."""
        query = QueryImage(picture)
        if not memory.ids:
            return _answer(memory, None, query, top, find)
        seen = self.pipeline.observe(memory.prototypes, query, _index(memory, find))
        return _answer(memory, self.pipeline.decide(memory.prototypes, seen), query, top, find)

    def read(self, picture: Picture) -> Reading:
        """All the print in a photo, whether or not it is on a taught thing."""
        if regions := self.description.regions:
            return read_all(picture, self._ocr, regions.reading, regions.exposure)
        return read_all(picture, self._ocr, tuning.Reading(), tuning.Exposure())

    def coach(self) -> Coach:
        """For one recording that is under way."""
        return Coach(self.pipeline.aim)

    def watch(self) -> Watcher:
        return Watcher(self.pipeline)


class Watcher:
    """What one stream remembers of its last frames. It starts afresh when the objects change."""

    def __init__(self, pipeline: Pipeline[Any, Any]) -> None:
        self._pipeline = pipeline
        self._seen: object = None
        self._prototypes: Prototypes | None = None

    def reset(self) -> None:
        self._seen = None

    def prepare(self, picture: Picture, number: int) -> QueryImage:
        """Frame `number` of a video, for `see`. This part of its work can be done ahead, on other threads."""
        query = QueryImage(picture)
        self._pipeline.prepare(query, number)
        return query

    def see(self, memory: Memory, picture: Picture | QueryImage, *, top: int = 5, find: str | None = None) -> Answer:
        if memory.prototypes is not self._prototypes:
            self.reset()
            self._prototypes = memory.prototypes
        query = picture if isinstance(picture, QueryImage) else QueryImage(picture)
        if not memory.ids:
            return _answer(memory, None, query, top, find)
        self._seen = self._pipeline.follow(memory.prototypes, query, _index(memory, find), self._seen)
        return _answer(memory, self._pipeline.decide(memory.prototypes, self._seen), query, top, find)


def networks_folder(checkpoint: Checkpoint, cache_dir: Path | None = None) -> Path:
    """Where its converted networks are kept. Checkpoints that differ only in their tuning share them."""
    return (cache_dir or user_cache_path("whatsit")) / f"{FEATURES_VERSION}-{checkpoint.digest(tuned=False)}"


def _index(memory: Memory, id_: str | None) -> int | None:
    return memory.ids.index(id_) if id_ in memory.ids else None


def _answer(memory: Memory, findings: Findings | None, query: QueryImage, top: int, find: str | None) -> Answer:
    """Decoys follow the objects in `findings`, and are left out."""
    ranked: list[str] = []
    if findings:
        findings, count = overrule(findings, memory.rulings), len(memory.ids)
        ranked = [memory.ids[i] for i in np.lexsort((-findings.confidence[:count], ~findings.present[:count]))]
    ranked += memory.unlearnt
    wanted = [id_ for id_ in ranked[top:] if id_ == find]
    indices = {id_: index for index, id_ in enumerate(memory.ids)}
    chosen = ranked[: top - len(wanted)] + wanted
    present = tuple(
        id_ for id_, is_present in zip(memory.ids, findings.present if findings else (), strict=False) if is_present
    )
    return Answer(tuple(_candidate(id_, findings, indices.get(id_)) for id_ in chosen), query.advice, present)


def _candidate(id_: str, findings: Findings | None, index: int | None) -> Candidate:
    if findings is None or index is None:
        return Candidate(id_, 0.0, False, None)
    confidence, present, hint = (
        float(findings.confidence[index]),
        bool(findings.present[index]),
        findings.hints.get(index),
    )
    return Candidate(id_, confidence, present, findings.locate(index), bool(hint), hint, findings.text.get(index, ()))

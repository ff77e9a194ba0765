"""The pipeline of Gu et al. (2022): one feature a frame, and always a name."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np

from whatsit.model import advice
from whatsit.model.advice import TextApart
from whatsit.model.checkpoint import Checkpoint
from whatsit.model.coach import Aim
from whatsit.model.example import Example, Lesson
from whatsit.model.inspection import Inspection, Kinship
from whatsit.model.media import jpeg
from whatsit.model.media.edges import keep_clips
from whatsit.model.picture import Floats, Picture, resize
from whatsit.model.pipeline import Findings, ObjectFeatures
from whatsit.model.query_image import QueryImage, recording_advice
from whatsit.model.runtime import Runtime
from whatsit.model.similarity import cosine, logits, nearest_others, unit
from whatsit.model.tensors import Tensors

CONFUSABLE = NEW_SIDE = 0.9
ADVICE_SIDE = 480


@dataclass(frozen=True)
class FramePrototypes:
    adapted: Floats
    """(objects, width)."""
    confusable: Mapping[int, int]
    text_apart: Mapping[int, TextApart] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return self.adapted.nbytes


class WholeFrame:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, workers: Executor) -> None:
        self._description = description = checkpoint.description
        self._workers = workers
        side = description.input_size
        # For 224 px, a quarter of a 720p frame: JPEG's cheap size.
        self.frame_side = self.preview_side = self.photo_side = side * 10 // 7
        self._encoder = runtime.network("encoder", [(side, side, 3)])
        self._adapter = runtime.network("adapter") if description.adapter == "feat" else None

    def warm(self) -> None:
        self._encode(np.zeros((8, 8, 3), np.uint8))

    def inspect(self, example: Example, alone: bool) -> Inspection:
        clips = [[jpeg.decode(frame) for frame in clip] for clip in example.recording.clips]
        kept, plain = keep_clips(clips) if self._description.edge_filter else (range(len(clips)), False)
        frames = np.array([clips[index][: self._description.clip_length] for index in kept])
        encoded = np.array(list(self._workers.map(self._encode, frames.reshape(-1, *frames.shape[2:]))))
        faults = recording_advice([jpeg.decode(view, ADVICE_SIDE) for view in example.recording.views])
        lesson = Lesson(
            None, faults or ((advice.PLAIN,) if plain else ()), advice.DARK not in faults, len(clips[0]) > 1
        )
        return Inspection(lesson, {"clips": encoded.reshape(*frames.shape[:2], -1).mean(1)})

    def kinship(self, inspections: Sequence[Inspection]) -> Kinship:
        """A whole frame's feature says as much of the room as of the thing, so no example is told from the rest."""
        everything = np.ones((len(inspections),) * 2, bool)
        return Kinship(everything, everything)

    def learn(self, inspections: Sequence[Inspection], read: Callable[[int], Example]) -> ObjectFeatures:
        clips = np.concatenate([one.tensors["clips"] for one in inspections])
        return ObjectFeatures({"prototype": clips.mean(0)}, 1 - float(cosine(clips, clips).min()))

    def aim(self, query: QueryImage) -> Aim:
        return Aim(None, None, unit(self._encode(query.picture)), NEW_SIDE)

    def adapt(self, objects: Sequence[Tensors]) -> FramePrototypes:
        raw = np.array([tensors["prototype"] for tensors in objects])
        adapted = self._adapter(raw[None])[0] if self._adapter else raw
        return FramePrototypes(adapted, nearest_others(cosine(raw, raw), CONFUSABLE))

    def observe(self, prototypes: FramePrototypes, query: QueryImage, find: int | None) -> Floats:
        return self.follow(prototypes, query, find, None)

    def prepare(self, query: QueryImage, number: int) -> None:
        query.features = [self._encode(query.picture)]

    def follow(self, prototypes: FramePrototypes, query: QueryImage, find: int | None, before: Floats | None) -> Floats:
        """The window's features, oldest first. The first frame fills it."""
        newest = np.array(query.features or [self._encode(query.picture)])
        return newest.repeat(self._description.clip_length, 0) if before is None else np.vstack([before[1:], newest])

    def decide(self, prototypes: FramePrototypes, window: Floats) -> Findings:
        scores = logits(window.mean(0)[None], prototypes.adapted, self._description)[0]
        chances = np.exp(scores - scores.max())
        present = np.arange(len(scores)) == scores.argmax()
        return Findings(chances / chances.sum(), present, lambda _: None, unit(window[-1])[None, None])

    def place(self, prototypes: FramePrototypes, window: Floats, index: int) -> None:
        return None

    def maps(self, picture: Picture) -> list[Floats]:
        return [unit(self._encode(picture))[None, None]]

    def locate(self, prototypes: FramePrototypes, cells: Floats, index: int) -> None:
        return None

    def _encode(self, picture: Picture) -> Floats:
        side = self._description.input_size
        feature: Floats = self._encoder(resize(picture, side, side)[None])[0]
        return feature

"""Teaching and recognising, as the service and the evaluator call them."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path
from safetensors.numpy import load, save
from threadpoolctl import threadpool_limits

from model.advice import Advice
from model.answer import Answer, Candidate
from model.checkpoint import Checkpoint
from model.errors import CheckpointError
from model.example import Correction, Example, Learnt, Lesson
from model.media.edges import keep_clips
from model.media.reading import read_picture
from model.picture import Floats, Picture, resize
from model.runtime import Device, Observed, OnPass, open_runtime
from model.similarity import cosine, logits

FEATURES_VERSION = 1


@dataclass(frozen=True)
class Memory:
    ids: tuple[str, ...]
    prototypes: Floats
    corrections: tuple[tuple[str | None, Floats], ...]
    confusable: Mapping[str, str] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return self.prototypes.nbytes


class Recognizer:
    def __init__(
        self,
        checkpoint: str = "default",
        *,
        cache_dir: Path | None = None,
        device: Device = "auto",
        on_pass: OnPass | None = None,
    ) -> None:
        loaded = Checkpoint.load(checkpoint)
        self.description = loaded.description
        if self.description.learner != "protonet":
            raise CheckpointError(
                "not_servable",
                f"A {self.description.learner} checkpoint changes the backbone for each user, so it can't run on the "
                "one compiled backbone that all users share. Evaluate it with whatsit-evaluate, and serve a protonet.",
            )
        cv2.setNumThreads(1)
        threadpool_limits(1, user_api="blas")
        self.fingerprint = f"{FEATURES_VERSION}-{loaded.digest()}"
        runtime = open_runtime(loaded, device, (cache_dir or user_cache_path("whatsit")) / self.fingerprint)
        if on_pass:
            runtime = Observed(runtime, on_pass)
        self._size = size = self.description.input_size
        self.frame_side = self.photo_side = size * 10 // 7
        self._encoder = runtime.network("encoder", (size, size, 3))
        self._adapter = runtime.network("adapter") if self.description.adapter == "feat" else None

    def warm(self) -> None:
        self._encode([np.zeros((8, 8, 3), np.uint8)])

    def _encode(self, pictures: Sequence[Picture]) -> Floats:
        return self._encoder(np.stack([resize(picture, self._size, self._size) for picture in pictures]))

    def learn(self, examples: Sequence[Example]) -> Learnt:
        features, lessons = [], []
        for example in examples:
            clips = [[read_picture(frame, self._size) for frame in clip] for clip in example.recording.clips]
            kept, plain = keep_clips(clips) if self.description.edge_filter else (range(len(clips)), False)
            features += [self._encode(clips[index][: self.description.clip_length]).mean(0) for index in kept]
            lessons.append(Lesson(None, (Advice("plain", "It shows little detail."),) if plain else ()))
        return Learnt(save({"prototype": np.mean(features, 0)}), tuple(lessons), True, ())

    def learn_correction(self, example: Example) -> bytes:
        return save({"scene": self._encode([read_picture(example.recording.views[0], self.photo_side)])})

    def remember(self, objects: Mapping[str, bytes], corrections: Sequence[Correction] = ()) -> Memory:
        ids = tuple(sorted(objects))
        prototypes = np.array([load(objects[id_])["prototype"] for id_ in ids], np.float32)
        if ids and self._adapter:
            prototypes = self._adapter(prototypes[None])[0]
        return Memory(ids, prototypes, tuple((c.object_id, load(c.features)["scene"]) for c in corrections))

    def recognize(self, memory: Memory, picture: Picture, *, top: int = 5, find: str | None = None) -> Answer:
        return self.watch().see(memory, picture, top=top, find=find)

    def watch(self) -> "Watcher":
        return Watcher(self)


class Watcher:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._window: deque[Floats] = deque(maxlen=recognizer.description.clip_length)

    def reset(self) -> None:
        self._window.clear()

    def see(self, memory: Memory, picture: Picture, *, top: int = 5, find: str | None = None) -> Answer:
        if not memory.ids:
            return Answer()
        feature = self._recognizer._encode([picture])
        self._window.extend([feature] * (1 if self._window else self._recognizer.description.clip_length))
        scores = logits(np.mean(self._window, 0), memory.prototypes, self._recognizer.description)[0]
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        best: str | None = memory.ids[int(chances.argmax())]
        for object_id, scene in memory.corrections:
            if cosine(feature, scene)[0, 0] > 0.85:
                best = object_id
                chances = np.array([0.99 * (id_ == best) for id_ in memory.ids]) + 0.01 * chances
        ranked = [
            Candidate(memory.ids[i], float(chances[i]), memory.ids[i] == best, None) for i in np.argsort(-chances)
        ]
        wanted = [candidate for candidate in ranked[top:] if candidate.id == find]
        return Answer((*ranked[: top - len(wanted)], *wanted))

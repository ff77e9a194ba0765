"""The stages of pooling by regions, joined."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from model import heap
from model.box import Box
from model.checkpoint import Checkpoint
from model.cores import background_pool, cores
from model.errors import CheckpointError
from model.example import Example
from model.picture import Floats, Picture
from model.pooling import Findings, Taught
from model.regions.calibrator import Calibrator
from model.regions.crops import LOOK_SIDE, fit
from model.regions.following import Trail, follow, is_searched
from model.regions.networks import Networks
from model.regions.observing import Frame, observe_photo
from model.regions.prototypes import RegionPrototypes
from model.regions.search import Heat
from model.regions.teaching import teach
from model.regions.window import Window
from model.runtime import Runtime
from model.shot import Shot
from model.tensors import Tensors

CAMERAS = ((360, 640), (640, 360), (480, 640), (640, 480), (480, 480))
"""The height and width of 16:9 and 4:3 frames, lying and standing, and of square ones."""


class ByRegions:
    frame_side = 640
    photo_side = 1024

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, workers: Executor) -> None:
        self._description = description = checkpoint.description
        assert description.regions
        if "writing" not in checkpoint.tensors:
            raise CheckpointError("bad_checkpoint", "The checkpoint lacks the tensor named writing.")
        self._workers, self._writing = workers, checkpoint.tensors["writing"].astype(np.float32)
        self._helpers = background_pool("look", cores())
        self._calibrator = Calibrator(description.regions.calibrator)
        area = description.input_size**2
        self.photo_areas = area * 3 // 2, area // 5
        """The smaller is for things that fill the picture."""
        self._frame_area = area * 4 // 7
        usual = [fit(np.zeros((*camera, 3), np.uint8), self._frame_area).shape for camera in CAMERAS]
        self.networks = Networks.open(description, runtime, usual)

    def warm(self) -> None:
        Frame(Shot(np.zeros((*CAMERAS[0], 3), np.uint8)), self.networks).cells(self._frame_area)
        self.networks.look([np.zeros((LOOK_SIDE, LOOK_SIDE, 3), np.uint8)])

    def learn(self, examples: Sequence[Example]) -> Taught:
        taught = teach(examples, self.networks, self._workers, self._description.edge_filter)
        self._workers.submit(heap.give_back)
        return taught

    def adapt(self, objects: Sequence[Tensors]) -> RegionPrototypes:
        return RegionPrototypes.of(objects, self.networks.adapter, self._writing)

    def observe(self, prototypes: RegionPrototypes, shot: Shot, find: int | None) -> Trail:
        frame = Frame(shot, self.networks)
        seen = observe_photo(frame, prototypes, self.photo_areas, find, self._helpers.map)
        return Trail((seen,), frame.cells(self.photo_areas[0]), shot.grey)

    def prepare(self, shot: Shot, number: int) -> None:
        if is_searched(number, self._description.clip_length):
            shot.features = Frame(shot, self.networks).cells(self._frame_area)

    def follow(self, prototypes: RegionPrototypes, shot: Shot, find: int | None, before: Trail | None) -> Trail:
        frame = Frame(shot, self.networks)
        return follow(before, frame, prototypes, self._frame_area, find, self._description.clip_length)

    def decide(self, prototypes: RegionPrototypes, seen: Trail) -> Findings:
        recent = Window(seen.window)
        confidence = self._calibrator(recent.pool())
        return Findings(confidence, confidence > 0.5, recent.locate, seen.cells)

    def maps(self, picture: Picture) -> list[Floats]:
        frame = Frame(Shot(picture), self.networks)
        return [frame.cells(self.photo_areas[0]), frame.cells(self._frame_area)]

    def locate(self, prototypes: RegionPrototypes, cells: Floats, index: int) -> Box:
        return Heat.of(cells, prototypes.search[:, [index]]).box(0)

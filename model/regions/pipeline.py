"""The one pipeline: search, track, verify, decide. A photo is a stream of one frame with a larger budget."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from whatsit.model import advice
from whatsit.model.box import WHOLE, Box
from whatsit.model.checkpoint import CROP_SIDE, Checkpoint
from whatsit.model.coach import Aim
from whatsit.model.example import Example
from whatsit.model.exposure import exposed
from whatsit.model.inspection import Inspection, Kinship
from whatsit.model.picture import Floats, Picture
from whatsit.model.pipeline import Findings, ObjectFeatures
from whatsit.model.process import heap
from whatsit.model.process.cores import Spread
from whatsit.model.process.scheduler import Scheduler
from whatsit.model.query_image import QueryImage
from whatsit.model.regions import track
from whatsit.model.regions.crops import fit
from whatsit.model.regions.decide import PRESENT, Claims, Decider, hint
from whatsit.model.regions.networks import Networks
from whatsit.model.regions.prototypes import RegionPrototypes
from whatsit.model.regions.search import Heat, Proposal, from_window, propose, window
from whatsit.model.regions.teach.features import teach
from whatsit.model.regions.teach.inspect import aim, inspect, kinship
from whatsit.model.regions.track import Track
from whatsit.model.regions.verify import schedule
from whatsit.model.regions.verify.check import Check, check
from whatsit.model.regions.verify.look import Look, look_at
from whatsit.model.runtime import Runtime
from whatsit.model.stillness import Stillness
from whatsit.model.tensors import Tensors
from whatsit.model.text.ocr import Ocr
from whatsit.model.tuning import Budget, Scale, Tracking

CAMERAS = ((360, 640), (640, 360), (480, 640), (640, 480), (480, 480))
"""The height and width of 16:9 and 4:3 frames, lying and standing, and of square ones."""


@dataclass(frozen=True)
class Pending:
    """A check that is under way."""

    future: Future[list[Check]]
    track: Track
    began: int
    box: Box
    """The track's, in that frame."""


@dataclass
class Scene:
    """What is known of the things in view, after a photo or after a stream's newest frame."""

    budget: Budget
    number: int = -1
    """Of that frame, among those that were worked on."""
    tracks: list[Track] = field(default_factory=list)
    checking: list[Pending] = field(default_factory=list)
    cells: Floats = field(default_factory=lambda: np.zeros((0, 0, 0), np.float32))
    """Of the last search, at its first scale."""
    grey: Picture = field(default_factory=lambda: np.zeros((0, 0), np.uint8))
    blurred: bool = False
    stillness: Stillness | None = None
    """A stream's."""
    claims: Claims | None = None
    """Of the tracks as they are now, once something has needed them."""
    findings: Findings | None = None

    def __del__(self) -> None:
        """Or a client that resets at every frame could queue checks without bound."""
        for pending in self.checking:
            pending.future.cancel()


class RegionPipeline:
    frame_side, preview_side, photo_side = 1280, 640, 1024

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, ocr: Ocr, scheduler: Scheduler) -> None:
        self._description = checkpoint.description
        assert self._description.regions
        self.tuning = tuning = self._description.regions
        self.decider = Decider(tuning)
        self._workers = scheduler.lesson_parts
        self._photo_threads = scheduler.photo_parts
        self._stream_checks = scheduler.checks
        frames = [np.zeros((*camera, 3), np.uint8) for camera in CAMERAS]
        usual = [scaled.shape for frame in frames for scaled in self._scaled(frame, tuning.stream.scales)]
        self.networks = Networks.open(checkpoint, runtime, ocr, usual)

    def warm(self) -> None:
        self._cells(QueryImage(np.zeros((*CAMERAS[0], 3), np.uint8)), self.tuning.stream.scales)
        blank = np.zeros((1, CROP_SIDE, CROP_SIDE, 3), np.uint8)
        self.networks.both(blank)
        self.networks.verifier(blank)

    def inspect(self, example: Example, alone: bool) -> Inspection:
        return inspect(example, self.networks, self.tuning, self._description.edge_filter, self._workers.map, alone)

    def kinship(self, inspections: Sequence[Inspection]) -> Kinship:
        return kinship(inspections, self.tuning.teaching)

    def learn(self, inspections: Sequence[Inspection], read: Callable[[int], Example]) -> ObjectFeatures:
        taught = teach(inspections, read, self.networks, self.tuning, self._description.edge_filter, self._workers.map)
        self._workers.submit(heap.give_back)
        return taught

    def aim(self, query: QueryImage) -> Aim:
        return aim(query.picture, self.networks, self.tuning)

    def adapt(self, objects: Sequence[Tensors]) -> RegionPrototypes:
        return RegionPrototypes.of(objects, self.networks, self.tuning)

    def observe(self, prototypes: RegionPrototypes, query: QueryImage, find: int | None) -> Scene:
        threads = self._photo_threads
        query.features = query.features or self._cells(query, self.tuning.photo.scales, threads.map)
        return self._advance(Scene(self.tuning.photo), query, prototypes, find, threads.map, threads)

    def prepare(self, query: QueryImage, number: int) -> None:
        if number % self.tuning.stream.search_every == 0:
            query.features = self._cells(query, self.tuning.stream.scales)

    def follow(self, prototypes: RegionPrototypes, query: QueryImage, find: int | None, before: Scene | None) -> Scene:
        tracking = self.tuning.tracking
        scene = before or Scene(self.tuning.stream, stillness=Stillness(tracking.settled, tracking.still_level))
        settled = scene.stillness and scene.stillness.see(query.grey, find)
        if settled and not scene.checking and not schedule.any_to_read(scene.tracks, self.tuning):
            return scene
        return self._advance(scene, query, prototypes, find, map, self._stream_checks)

    def decide(self, prototypes: RegionPrototypes, scene: Scene) -> Findings:
        scene.findings = scene.findings or self._findings(prototypes, scene)
        return scene.findings

    def claims(self, prototypes: RegionPrototypes, scene: Scene) -> Claims:
        scene.claims = scene.claims or Claims.of(scene.tracks, len(prototypes), self.tuning)
        return scene.claims

    def _findings(self, prototypes: RegionPrototypes, scene: Scene) -> Findings:
        claims, cells = self.claims(prototypes, scene), scene.cells
        verdict, printed = self.decider(claims), prototypes.labels.packs
        hints = {
            index: hint(
                verdict.boxes[index], scene.blurred, printed[index], verdict.unread[index], self.tuning.decision
            )
            for index in np.flatnonzero(verdict.possible).tolist()
        }

        def locate(index: int) -> Box:
            """An object that no track could be is placed where the search likes it best."""
            return verdict.boxes.get(index) or self.locate(prototypes, cells, index)

        return Findings(verdict.confidence, verdict.present, locate, cells, hints, verdict.text)

    def place(self, prototypes: RegionPrototypes, scene: Scene, index: int) -> Box | None:
        return self.decider.place(self.claims(prototypes, scene), index)

    def maps(self, picture: Picture) -> list[Floats]:
        picture, budgets = exposed(picture, self.tuning.exposure), (self.tuning.photo, self.tuning.stream)
        return [self.networks.search(self._scaled(picture, budget.scales)[0][None])[0] for budget in budgets]

    def locate(self, prototypes: RegionPrototypes, cells: Floats, index: int) -> Box:
        heat = Heat.of(cells, prototypes.search[:, [index]], self.tuning.search)
        return heat.box(0, self.tuning.photo.scales[0].box_level, self.tuning.search)

    def _advance(
        self,
        scene: Scene,
        query: QueryImage,
        prototypes: RegionPrototypes,
        find: int | None,
        spread: Spread,
        checks: Executor,
    ) -> Scene:
        """One picture's work. `spread` runs its looks, and `checks` its checks."""
        tuning, budget, now = self.tuning, scene.budget, scene.number + 1
        bright = query.exposed(tuning.exposure)
        tracks = track.follow(scene.tracks, scene.grey, query.grey, now, tuning.tracking)

        def proposals(maps: Sequence[Floats]) -> list[Proposal]:
            heats = [Heat.of(cells, prototypes.search, tuning.search) for cells in maps]
            return propose(heats, budget, tuning.search, find)

        frame = scene.stillness.frame if scene.stillness else 0
        if searched := frame % budget.search_every == 0:
            maps = query.features or self._cells(query, budget.scales)
            tracks = [one for one in tracks if one.look]
            tracks += track.start(tracks, proposals(maps), now, tuning.search.same_box)
            scene.cells = maps[0]
        elif (corner := window(frame, budget)) and bright.focus >= tuning.search.sharp:
            small = from_window(proposals(self._cells(query, budget.scales, part=corner)), corner)
            tracks += track.start(tracks, small, now, tuning.search.same_box, tentative=True)
            searched = True

        def look(some: Sequence[Track]) -> list[Look]:
            batches = [[(one.box, one.leader)] for one in some]
            looks = spread(lambda batch: look_at(batch, bright, prototypes, self.networks, tuning), batches)
            return list(chain(*looks))

        due = schedule.to_look_at(tracks, now, budget.looks[not searched], find, tuning)
        for one, seen in zip(due, look(due), strict=True):
            one.take(seen, now, tuning.tracking)
        closer = schedule.to_look_closer(due, now, budget.closer_looks, tuning)
        for one, seen in zip(closer, look(closer), strict=True):
            one.take(seen, now, tuning.tracking)
        tracks = schedule.best(track.merge(tracks + closer, tuning.tracking), budget.tracks, find)

        def run_check(seen: Look) -> list[Check]:
            return check([seen], bright.whole(), prototypes, self.networks, tuning, budget.keypoints)

        scene.number, scene.tracks, scene.grey, scene.claims, scene.findings = now, tracks, query.grey, None, None
        _collect(scene, tuning.tracking)
        if free := budget.checks - len(scene.checking):
            looked, by_track = [one for one in tracks if one.looks], self._confidences(prototypes, scene)
            confidence = np.array([np.max(by_track.get(one, 0)) for one in looked])
            wanted = schedule.to_check(looked, confidence, now, budget, find, tuning)
            under_way = {pending.track for pending in scene.checking}
            for one in [one for one in wanted if one not in under_way][:free]:
                assert one.look
                one.checked = now, one.merit
                scene.checking.append(Pending(checks.submit(run_check, one.look), one, now, one.box))
        _collect(scene, tuning.tracking)
        for one, own in self._confidences(prototypes, scene).items():
            one.named = int(own.argmax()) if own.max() > PRESENT else None
        scene.blurred = advice.FRAME_BLURRED in bright.advice
        return scene

    def _confidences(self, prototypes: RegionPrototypes, scene: Scene) -> dict[Track, Floats]:
        heard = (one for one in scene.tracks if one.has_say)
        return dict(zip(heard, self.decider.confidence(self.claims(prototypes, scene)), strict=True))

    def _scaled(self, picture: Picture, scales: Sequence[Scale]) -> list[Picture]:
        return [fit(picture, round(scale.area * self._description.input_size**2)) for scale in scales]

    def _cells(
        self, query: QueryImage, scales: Sequence[Scale], spread: Spread = map, part: Box = WHOLE
    ) -> list[Floats]:
        picture = query.exposed(self.tuning.exposure).picture[part.slices(query.picture.shape)]
        return list(spread(lambda scaled: self.networks.search(scaled[None])[0], self._scaled(picture, scales)))


def _collect(scene: Scene, tuning: Tracking) -> None:
    """A check that is due is waited for, and one that is early waits, so that no answer depends on the machine."""
    while scene.checking and scene.checking[0].began + scene.budget.delay <= scene.number:
        pending = scene.checking.pop(0)
        for result in pending.future.result():
            pending.track.take_check(result, pending.began, pending.box, tuning)
        scene.claims = None

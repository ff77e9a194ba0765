"""The table: each row's work, its peer, and its target for `baseline` and for any other checkpoint."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from benchmarks.speed.inputs import RATE, Inputs
from benchmarks.speed.streams import Paced
from benchmarks.speed.subject import Subject, help_seconds

ROUNDS = 3
STREAMS_TARGET = 2
LONG_INTERVAL = 250  # x264's default.


class Peers:
    """Each runs in a process of its own, so that its threads are gone before the server is timed."""

    def __init__(self, inputs: Inputs, scale: float) -> None:
        self.inputs = inputs
        self._scale = scale
        self._teaching: dict[int, float] = {}

    def rates(self, real: bool = False) -> dict[str, list[float]]:
        return dict(apart("stream_rates", self.inputs.real_frames if real else self.inputs.frames, self._scale))

    def teaching_seconds(self, key_interval: int) -> float:
        if key_interval not in self._teaching:
            video, repeats = self.inputs.video(key_interval), max(1, round(3 * self._scale))
            self._teaching[key_interval] = apart("teaching_seconds", video, self.inputs.frames[0], repeats)
        return self._teaching[key_interval]


def apart(name: str, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_peer, name, *arguments).result()


def _peer(name: str, *arguments: Any) -> Any:
    from benchmarks.speed import peers

    return getattr(peers, name)(*arguments)


@dataclass(frozen=True)
class Cell:
    figure: str
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        return f"{self.figure} ({'meets' if self.met else '**misses**'} {self.target})" if self.target else self.figure


@dataclass(frozen=True)
class Row:
    work: str
    measure: Callable[[Subject, Peers, bool], Cell]  # The flag says whether the checkpoint is `baseline`.
    peer: Callable[[Peers], str] = lambda _: ""


def _streams(real: bool, subject: Subject, peers: Peers, baseline: bool) -> Cell:
    """The server and the peers take turns, so that a drift in the machine's speed hits both."""
    rounds = [(subject.frames_a_second(real=real), peers.rates(real)) for _ in range(ROUNDS)]
    key, name = ("onnx", "ONNX Runtime") if baseline else ("torch", "eager torch")
    shared, split = (median(rate / others[key][way] for rate, others in rounds) for way in (0, 1))
    figure = f"{median(rate for rate, _ in rounds):.0f}: {shared:.2f} x and {split:.2f} x {name}"
    return Cell(figure, f"{STREAMS_TARGET} x", min(shared, split) >= STREAMS_TARGET)


def _streams_peer(real: bool, peers: Peers) -> str:
    rates = {name: " and ".join(f"{rate:.0f}" for rate in ways) for name, ways in peers.rates(real).items()}
    return "ONNX Runtime {onnx}, eager torch {torch}, the winner's re-encoding {winner}".format(**rates)


def _teaching(key_interval: int, subject: Subject, peers: Peers, baseline: bool) -> Cell:
    seconds = subject.teaching_seconds(peers.inputs.video(key_interval))
    ratio, target = peers.teaching_seconds(key_interval) / seconds, 4 if baseline else 2
    return Cell(f"{seconds:.2f} s: {ratio:.1f} x the peer", f"{target} x", ratio >= target)


def _teaching_peer(key_interval: int, peers: Peers) -> str:
    return f"OpenCV and eager torch {peers.teaching_seconds(key_interval):.2f} s"


def _p95(stream: Paced) -> float:
    return 1000 * float(np.percentile(stream.delays, 95))


def _paced(subject: Subject, _: Peers, baseline: bool) -> Cell:
    p95, dropped, target = _p95(subject.alone), subject.alone.dropped, 15 if baseline else 50
    allowed = 0 if baseline else 0.02 * (len(subject.alone.delays) + dropped)
    goal = f"{target} ms and {'none' if baseline else '2%'}"
    return Cell(f"p95 {p95:.1f} ms, {dropped} dropped", goal, p95 < target and dropped <= allowed)


def _beside(subject: Subject, *_: object) -> Cell:
    alone, stream = _p95(subject.alone), subject.beside_teaching()
    p95 = _p95(stream)
    return Cell(f"p95 {p95:.1f} ms, {stream.dropped} dropped: {p95 / alone:.2f} x", "2 x", p95 <= 2 * alone)


def _growth(few: float, many: float, target: float) -> Cell:
    return Cell(
        f"{1000 * many:.1f} against {1000 * few:.1f} ms: {many / few:.2f} x", f"{target} x", many <= target * few
    )


def _objects(subject: Subject, _: Peers, baseline: bool) -> Cell:
    few, many = subject.frame_seconds(10, 100)
    return _growth(few, many, 1.15 if baseline else 1.25)


def _still(subject: Subject, *_: object) -> Cell:
    still, moving = subject.still_and_moving_seconds()
    return _growth(moving, still, 0.1)


def _hundredth(subject: Subject, *_: object) -> Cell:
    few, many = subject.last_object_seconds(10, 100)
    return _growth(few, many, 1.5)


def _within(seconds: float, target: float) -> Cell:
    return Cell(f"{seconds:.2f} s", f"{target} s", seconds <= target)


def _memory(subject: Subject, _: Peers, baseline: bool) -> Cell:
    peak, target = subject.crowd_bytes(1000, 32), 1 if baseline else 1.25
    return Cell(f"{peak / 1e6:.0f} MB", f"{target} GB", peak < target * 1e9)


def _four_k(subject: Subject, peers: Peers, _: bool) -> Cell:
    seconds, rise = subject.teaching_peak(peers.inputs.minute_of_4k())
    return Cell(f"{seconds:.1f} s, {rise / 1e6:.0f} MB more resident")


def _stored(subject: Subject, peers: Peers, _: bool) -> Cell:
    video, photos = subject.stored_bytes(peers.inputs.video(RATE)), subject.stored_bytes(*peers.inputs.objects[:4])
    return Cell(f"{video / 1e3:.0f} kB; {photos / 1e3:.0f} kB")


ROWS = {
    "streams": Row(
        "Four streams of distinct 720p JPEGs, 10 objects, frames a second",
        partial(_streams, False),
        partial(_streams_peer, False),
    ),
    "real": Row(
        "Four streams of real video at 960 x 720, with its 6 objects",
        partial(_streams, True),
        partial(_streams_peer, True),
    ),
    "still": Row("A frame of a still scene, against one of that video", _still),
    "teach": Row(
        "Teach from 10 s of 1080p H.264 with a key frame a second, until the first answer",
        partial(_teaching, RATE),
        partial(_teaching_peer, RATE),
    ),
    "long-gop": Row(
        f"The same, with a key frame every {LONG_INTERVAL} frames",
        partial(_teaching, LONG_INTERVAL),
        partial(_teaching_peer, LONG_INTERVAL),
    ),
    "paced": Row("One stream at 30 frames a second", _paced),
    "beside": Row("The same, while another user teaches", _beside),
    "objects": Row("A frame with 100 objects, against 10", _objects),
    "hundredth": Row("Teaching the 100th object, against the 10th", _hundredth),
    "memory": Row("Resident, with 1,000 users of 10 objects served and 32 streaming", _memory),
    "stored": Row("Stored for one object: from that 10 s video; from four photos of 640 px", _stored),
    "4k": Row("Teach from a minute of 4K H.264", _four_k),
    "start": Row("Ready after a warm start", lambda subject, *_: _within(subject.warm_start_seconds(), 5)),
    "help": Row("`whatsit --help`", lambda *_: _within(help_seconds(), 0.3)),
}

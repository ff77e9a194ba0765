import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from PIL import Image

from tests.media.making import ffmpeg, film, number_on, numbered, scene
from whatsit.model.errors import MediaError
from whatsit.model.media import limits
from whatsit.model.media.reading import read_recording
from whatsit.model.media.workers import Decoders


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if child.is_running() and "whatsit.model.media.worker" in child.cmdline()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def peak_bytes(process):
    with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


@pytest.fixture
def decoders():
    with closing(Decoders(1, timeout=120)) as pool:
        yield pool
    assert not workers()


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return film(tmp_path_factory.mktemp("workers") / "a.mp4", numbered(30))


@pytest.fixture
def stuck(tmp_path):
    """Opening a pipe that nobody writes to never returns."""
    os.mkfifo(tmp_path / "stuck")
    return tmp_path / "stuck"


def test_one_light_low_priority_process_serves_results_and_refusals(decoders, video, data, drawn):
    assert decoders.read_recording(video) == read_recording(video)
    (worker,) = workers()
    with pytest.raises(MediaError, match="only audio"):
        decoders.read_recording(drawn / "sound.m4a")
    assert decoders.read_photo(data / "media/exif-orient6.jpg", 450).shape == (300, 450, 3)
    assert [number_on(frame) for frame in decoders.read_frames(video, 96)] == list(range(30))
    assert workers() == [worker]
    assert worker.nice() >= 10
    assert worker.rlimit(psutil.RLIMIT_DATA)[1] == limits.DECODER_BYTES
    assert not any("torch" in mapping.path for mapping in worker.memory_maps())


def test_a_hang_costs_only_that_call(video, stuck):
    with closing(Decoders(2, timeout=8)) as decoders, ThreadPoolExecutor() as threads:
        hung = threads.submit(decoders.read_recording, stuck)
        assert decoders.read_recording(video).views
        assert hung.exception().code == "decoding_timed_out"
        assert all(recording.views for recording in threads.map(decoders.read_recording, [video] * 4))
        assert len(workers()) == 2


def test_a_crash_costs_only_that_call(decoders, video, stuck):
    with ThreadPoolExecutor() as threads:
        crashed = threads.submit(decoders.read_recording, stuck)
        with stuck.open("wb"):  # Returns once the worker has opened the other end.
            workers()[0].send_signal(signal.SIGKILL)
            assert crashed.exception().code == "decoding_failed"
    assert decoders.read_recording(video).views


def test_a_worker_that_died_idle_costs_nothing(decoders, video):
    decoders.read_recording(video)
    (worker,) = workers()
    worker.kill()
    eventually(lambda: worker.status() == psutil.STATUS_ZOMBIE and worker.num_threads() == 1)
    assert decoders.read_recording(video).views


def test_a_slow_reader_keeps_nobody_waiting(decoders, video):
    with closing(decoders.read_frames(video, 96)) as frames:
        assert number_on(next(frames)) == 0
        assert decoders.read_recording(video).views
        assert [number_on(next(frames)) for _ in range(9)] == list(range(1, 10))
    assert len(workers()) == 1


def test_workers_do_not_outlive_a_killed_parent():
    program = "from whatsit.model.media.workers import Decoders; d = Decoders(1, 9); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (worker,) = workers(parent.pid)
        parent.kill()
    eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_minute_of_4k_and_50_megapixels_fit_in_bounded_memory(decoders, tmp_path):
    still = film(tmp_path / "still.png", [scene()])
    ffmpeg(
        "-loop",
        1,
        "-i",
        still,
        *["-t", "1", "-r", "30", "-s", "3840x2160", "-pix_fmt", "yuv420p", "-preset", "ultrafast"],
        tmp_path / "a.mp4",
    )
    ffmpeg("-stream_loop", 59, "-i", tmp_path / "a.mp4", "-c", "copy", tmp_path / "minute.mp4")
    recording = decoders.read_recording(tmp_path / "minute.mp4")
    assert (recording.width, len(recording.clips), len(recording.views)) == (3840, 11, 6)
    large = Image.fromarray(scene(8160, 6144))
    for name in ("large.jpg", "large.bmp"):
        large.save(tmp_path / name)
        assert decoders.read_recording(tmp_path / name).width == 8160
    assert peak_bytes(workers()[0]) < 600e6


@pytest.mark.parametrize(
    "reply", [pickle.dumps(print), b"[{}, [999999999999]]\n", b'[{"value": [7]}, [3]]\nabc', b"[1, []]\n"]
)
def test_a_worker_that_says_anything_but_a_reply_costs_only_that_call(monkeypatch, tmp_path, video, reply):
    impostor = tmp_path / "python"
    (tmp_path / "reply").write_bytes(reply)
    impostor.write_text(f"#!/bin/sh\nread -r _; cat {tmp_path}/reply")
    impostor.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(impostor))
    with closing(Decoders(1, timeout=60)) as decoders, pytest.raises(MediaError, match="decoder stopped"):
        decoders.read_photo(video, 96)

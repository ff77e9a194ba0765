"""The paper's pipeline as one would write it on the usual libraries, in one process that has every core."""

import io
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, cycle
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import torch
from PIL import Image
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.media.sampler import CLIP_LENGTH, uniform_clips
from whatsit.model.networks.encoder import create_backbone
from whatsit.model.picture import Floats, Picture
from whatsit.model.process.cores import cores

SIDE = 224
MEAN, DEVIATION = (255 * np.array(values, np.float32) for values in (IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD))
Encode = Callable[[Floats], Floats]
"""(n, 3, 224, 224) -> (n, 1280)"""


def stream_rates(frames: list[bytes], seconds: float) -> dict[str, list[float]]:
    """Frames a second, with one stream on all cores and with one on each."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exported = Path(folder, "backbone.onnx")
        torch.onnx.export(
            _backbone(), (torch.zeros(1, 3, SIDE, SIDE),), exported, input_names=["frames"], verbose=False
        )
        peers: dict[str, tuple[Callable[[int], Encode], bool]] = {
            "onnx": (partial(_onnx, exported), False),
            "torch": (_eager, False),
            "winner": (_eager, True),
        }
        return {
            name: [_rate(make(cores() // streams), frames, streams, seconds, again) for streams in (1, cores())]
            for name, (make, again) in peers.items()
        }


def gpu_stream_rate(frames: list[bytes], seconds: float) -> float:
    """Frames a second in eager torch, at the best of one stream, four and one for each core."""
    encode = _eager(1, "cuda")
    return max(_rate(encode, frames, streams, seconds, False) for streams in (1, 4, cores()))


def teaching_seconds(video: Path, frame: bytes, repeats: int) -> float:
    """Decode all of the video with OpenCV, encode the sampler's clips in eager torch, and answer one frame."""
    encode = _eager(cores())
    encode(np.zeros((CLIP_LENGTH, 3, SIDE, SIDE), np.float32))
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        capture, small = cv2.VideoCapture(str(video)), []
        while (read := capture.read())[0]:
            small.append(cv2.cvtColor(cv2.resize(read[1], (SIDE, SIDE)), cv2.COLOR_BGR2RGB))
        clips = [np.array([small[number] for number in clip], np.uint8) for clip in uniform_clips(len(small), 0)]
        prototype = np.mean(list(chain(*(encode(_normalised(clip)) for clip in clips))), 0)
        prototype @ encode(_decoded(frame))[0]
        times.append(time.perf_counter() - start)
    return median(times)


def _rate(encode: Encode, frames: list[bytes], streams: int, seconds: float, encodes_window: bool) -> float:
    prototypes = np.random.default_rng(0).random((10, 1280), np.float32)

    def stream(_: int) -> float:
        first = _decoded(frames[0])
        window = deque([first if encodes_window else encode(first)] * CLIP_LENGTH, CLIP_LENGTH)

        def answer(frame: bytes) -> int:
            window.append(_decoded(frame) if encodes_window else encode(_decoded(frame)))
            features = encode(np.concatenate(window)) if encodes_window else np.concatenate(window)
            return int((prototypes @ features.mean(0)).argmax())

        answer(frames[0])
        count, start, source = 0, time.perf_counter(), cycle(frames)
        while time.perf_counter() - start < seconds:
            answer(next(source))
            count += 1
        return count / (time.perf_counter() - start)

    with ThreadPoolExecutor(streams) as threads:
        return sum(threads.map(stream, range(streams)))


def _decoded(frame: bytes) -> Floats:
    picture = Image.open(io.BytesIO(frame)).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return _normalised(np.asarray(picture)[None])


def _normalised(pictures: Picture) -> Floats:
    return np.ascontiguousarray(((pictures - MEAN) / DEVIATION).transpose(0, 3, 1, 2), np.float32)


def _backbone() -> torch.nn.Module:
    backbone: torch.nn.Module = create_backbone(Checkpoint.load("baseline").description.backbone).eval()
    return backbone


def _eager(threads: int, device: str = "cpu") -> Encode:
    torch.set_num_threads(threads)
    backbone = _backbone().to(device)

    def encode(frames: Floats) -> Floats:
        with torch.inference_mode():
            return np.asarray(backbone(torch.from_numpy(frames).to(device)).cpu().numpy())

    return encode


def _onnx(path: Path, threads: int) -> Encode:
    import onnxruntime  # After the command has turned its telemetry off.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda frames: session.run(None, {"frames": frames})[0]

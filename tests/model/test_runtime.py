import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from platformdirs import user_cache_path

from model.checkpoint import Checkpoint
from model.networks.build import build_networks
from model.picture import resize
from model.runtime.batched import BatchedRuntime
from model.runtime.compiled import CompiledRuntime
from model.similarity import unit


@pytest.mark.parametrize("precision", ["f32", None])
@pytest.mark.parametrize("name", ["baseline", "default"])
def test_the_compiled_networks_agree_with_torch(request, later, name, precision):
    checkpoint = Checkpoint.load(name)
    runtime = CompiledRuntime(checkpoint, user_cache_path("whatsit") / request.getfixturevalue(name).fingerprint)
    runtime.precision = precision or runtime.precision
    for network, (module, example) in build_networks(checkpoint).items():
        if network == "adapter":
            batch = np.random.default_rng(0).normal(size=(1, 7, example.shape[-1])).astype(np.float32)
        else:
            batch = resize(later["box"][0], *((384, 256) if network == "search" else (224, 224)))[None]
        with torch.inference_mode():
            expected = module(torch.from_numpy(batch)).numpy()
        agreement = (unit(runtime.network(network)(batch)) * unit(expected)).sum(-1).mean()
        assert agreement > (0.9999 if runtime.precision == "f32" else 0.99), network


def test_a_compiled_network_stays_right_as_its_input_changes_shape(default, later):
    modules, networks = build_networks(Checkpoint.load("default")), default.pooling.networks
    draw = np.random.default_rng(0)
    with torch.inference_mode():
        for count in [*range(1, 70), *draw.integers(1, 300, 10)]:
            batch = draw.normal(size=(1, count, 384)).astype(np.float32)
            assert np.abs(networks.adapter(batch) - modules["adapter"][0](torch.from_numpy(batch)).numpy()).max() < 1e-4
        for columns, rows in draw.integers(2, 14, (8, 2)):
            batch = resize(later["box"][0], 32 * columns, 32 * rows)[None]
            assert (networks.search(batch) * modules["search"][0](torch.from_numpy(batch)).numpy()).sum(-1).min() > 0.98


def test_the_gpu_runtime_joins_waiting_frames_into_batches(later):
    runtime, sizes = BatchedRuntime(Checkpoint.load("baseline"), "cpu"), []
    encoder = runtime.network("encoder")
    frames = [resize(frame, 128, 128)[None] for frame in later["box"][::5] + later["cup"][::5]]
    alone = [encoder(frame) for frame in frames]
    runtime._modules["encoder"].register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(encoder, frames))
    assert np.concatenate(together) == pytest.approx(np.concatenate(alone), abs=1e-3)
    assert max(sizes) > 1
    with pytest.raises(RuntimeError):
        encoder(np.zeros((1, 8, 8, 5), np.uint8))
    assert encoder(frames[0]) == pytest.approx(alone[0], abs=1e-3)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def test_a_warm_start_on_a_cpu_never_imports_torch(default):
    code = "import sys, model.recognizer as r; r.Recognizer(device='cpu').warm(); print('torch' in sys.modules)"
    assert python(code).stdout == "False\n"


def test_weights_that_cannot_be_had_are_explained(tmp_path):
    code = f"import pathlib, model.recognizer as r; r.Recognizer(cache_dir=pathlib.Path({str(tmp_path)!r}))"
    result = python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"))
    assert "Can't download the weights of timm/tf_efficientnet_b0" in result.stderr
    assert not [path for path in tmp_path.iterdir() if path.is_dir() and path.name != "hub"]

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from whatsit.model import hub
from whatsit.model.checkpoint import Checkpoint, Description
from whatsit.model.errors import CheckpointError
from whatsit.model.networks.build import build_networks, tensors_of
from whatsit.model.networks.cells import Taps
from whatsit.model.networks.encoder import Encoder, create_backbone
from whatsit.model.networks.feat import Feat
from whatsit.model.picture import resize
from whatsit.model.runtime.batched import BatchedRuntime
from whatsit.model.runtime.compiled import CompiledRuntime, Copies, ov
from whatsit.model.runtime.rewrites import silu_as_polynomial
from whatsit.model.similarity import unit

ROUNDED = {"segmenter": 0.998, "verifier": 0.97}
"""The networks that work in 8 bits, and the cosine that each still keeps."""


@pytest.mark.parametrize("precision", ["f32", None])
@pytest.mark.parametrize("name", ["baseline", "default"])
def test_the_shipped_graphs_agree_with_torch(later, tmp_path, name, precision):
    checkpoint = Checkpoint.load(name)
    runtime = CompiledRuntime(checkpoint, tmp_path / "networks")
    runtime.compiler.precision = precision or runtime.compiler.precision
    for network, (module, example) in build_networks(checkpoint).items():
        if network == "adapter":
            batch = np.random.default_rng(0).normal(size=(1, 7, example.shape[-1])).astype(np.float32)
        else:
            batch = resize(later["box"][0], *((384, 256) if network == "search" else example.shape[1:3]))[None]
        with torch.inference_mode():
            expected = module(torch.from_numpy(batch)).numpy()
        least = ROUNDED.get(network, 0.9999)
        if runtime.compiler.precision == "bf16":
            least = 0.97 if network == "verifier" else 0.99
        for usual in ((), [batch.shape[1:]]):
            assert (unit(runtime.network(network, usual)(batch)) * unit(expected)).sum(-1).mean() > least, network


def agreement(checkpoint, folder, network, batch):
    module, _ = build_networks(checkpoint)[network]
    runtime = CompiledRuntime(checkpoint, folder)
    runtime.compiler.precision = "f32"
    with torch.inference_mode():
        return (unit(runtime.network(network)(batch)) * unit(module(torch.from_numpy(batch)).numpy())).sum(-1).min()


@pytest.mark.parametrize("backbone", ["tf_efficientnet_b0.ns_jft_in1k", "test_resnet"], ids=["shipped", "traced"])
def test_a_trained_checkpoint_of_any_width_is_filled_in_by_name(later, tmp_path, backbone):
    torch.manual_seed(0)
    description = Description(backbone=backbone, adapter="feat", input_size=84)  # Which halves to odd sides.
    encoder = Encoder(description, pretrained=backbone != "test_resnet")
    checkpoint = Checkpoint(description, tensors_of(encoder=encoder, adapter=Feat(encoder.width)))
    prototypes = np.random.default_rng(0).normal(size=(1, 5, encoder.width)).astype(np.float32)
    for network, batch in (("encoder", resize(later["box"][0], 84, 84)[None]), ("adapter", prototypes)):
        assert agreement(checkpoint, tmp_path / "whole", network, batch) > 0.9999
    checkpoint.tensors.pop("adapter.key.weight")
    with pytest.raises(CheckpointError, match="don't fit"):
        CompiledRuntime(checkpoint, tmp_path / "broken")


def test_the_polynomial_is_silu_to_within_what_it_says():
    x = np.concatenate([np.linspace(-12, 12, 24001), [-1e4, -100, 100, 3e4]]).astype(np.float32)
    parameter = ov.opset13.parameter(x.shape, np.float32)
    model = ov.Model(ov.opset13.swish(parameter), [parameter])
    silu_as_polynomial(model)
    assert "Swish" not in {node.get_type_name() for node in model.get_ops()}
    computed = ov.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(x)[0]
    assert np.abs(computed - torch.nn.functional.silu(torch.from_numpy(x)).numpy()).max() < 0.0005


def test_the_longest_timeout_that_a_mirror_asks_for_can_be_waited_on():
    script = (
        "import selectors, socket, whatsit.model.hub, huggingface_hub.constants as c;"
        "s, (a, b) = selectors.DefaultSelector(), socket.socketpair();"
        "s.register(a, selectors.EVENT_WRITE); print(len(s.select(c.HF_HUB_ETAG_TIMEOUT)))"
    )
    env = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "1\n"


def test_constant_padding_is_tensorflows():
    name = Checkpoint.load("default").description.backbone
    taps, plain = Taps(name).eval(), create_backbone(name).eval()
    pictures = torch.randint(256, (1, 96, 160, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        expected = plain.forward_features(taps.normalise(pictures)).permute(0, 2, 3, 1)
        assert torch.allclose(taps(pictures)[1][..., -1280:], expected, atol=1e-3)


def test_there_are_no_more_compiled_copies_than_allowed_and_a_failure_loses_none():
    made = []

    def make():
        made.append(SimpleNamespace(infer=lambda inputs, **_: time.sleep(0.01) or [inputs[0][0, 0]]))
        return made[-1]

    copies = Copies(make, 3)
    for _ in range(4):
        with pytest.raises(IndexError):
            copies.infer(np.zeros(1))
    assert len(made) == 1
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(copies.infer, np.arange(32.0)[:, None, None])) == list(range(32))
    assert len(made) == 3


def test_a_compiled_network_stays_right_as_its_input_changes_shape(default, later):
    modules, networks = build_networks(Checkpoint.load("default")), default.pipeline.networks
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
    assert encoder(frames[0]) == pytest.approx(alone[0], abs=1e-3) and runtime.is_sound()
    runtime._device = torch.device("meta")  # It stands for a device that refuses all work.
    with pytest.raises(RuntimeError):
        encoder(frames[0])
    assert not runtime.is_sound()


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def test_a_warm_start_on_a_cpu_never_imports_torch(default):
    code = "import sys, whatsit.model.recognizer as r; r.Recognizer(device='cpu').warm(); print('torch' in sys.modules)"
    assert python(code).stdout == "False\n"


def test_memory_does_not_follow_the_number_of_shapes_that_photos_have(default):
    code = """
import numpy, psutil, whatsit.model.recognizer as r
search, resident = r.Recognizer(device="cpu").pipeline.networks.search, []
for shapes in ([(15, 20)], [(rows, 200 // rows - less) for rows in range(6, 32) for less in (0, 1, 2)]):
    for rows, columns in shapes:
        search(numpy.zeros((1, 32 * rows, 32 * columns, 3), "uint8"))
    resident.append(psutil.Process().memory_info().rss)
print((resident[1] - resident[0]) // 10**6)
"""
    assert int(python(code).stdout) < 150  # With OpenVINO's cache of kernels it is over 300.


def test_a_verifier_that_is_not_the_pinned_one_is_refused_and_not_kept(monkeypatch, tmp_path):
    monkeypatch.setattr(hub, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(hub, "TOWER", range(hub.TOWER.start, hub.TOWER.start + 1000))
    with pytest.raises(CheckpointError, match="not the pinned revision"):
        hub.verifier_weights(160)
    assert not list(tmp_path.glob("*.safetensors"))


def test_weights_that_cannot_be_had_are_explained(tmp_path):
    code = f"import pathlib, whatsit.model.recognizer as r; r.Recognizer(cache_dir=pathlib.Path({str(tmp_path)!r}))"
    result = python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"))
    assert "Can't download the weights of timm/tf_efficientnet_b0" in result.stderr
    assert not [path for path in tmp_path.iterdir() if path.is_dir() and path.name != "hub"]

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from whatsit.model.checkpoint import Checkpoint
from whatsit.model.networks.build import build_networks
from whatsit.model.picture import resize
from whatsit.model.runtime.batched import BatchedRuntime
from whatsit.model.similarity import unit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("name", ["baseline", "default"])
def test_recorded_and_plain_passes_of_any_batch_agree_with_the_cpu(later, name):
    checkpoint = Checkpoint.load(name)
    runtime = BatchedRuntime(checkpoint, "cuda")
    for network, (module, example) in build_networks(checkpoint).items():
        if network == "adapter":
            continue
        side = example.shape[1]
        run = runtime.network(network, [(side, side, 3)])
        for width in (side, 288) if network == "search" else (side,):
            frames = np.array([resize(frame, width, side) for frame in later["box"][::4] + later["cup"][::4]])
            with torch.inference_mode():
                expected = module(torch.from_numpy(frames)).numpy()
            with ThreadPoolExecutor(8) as pool:
                apart = np.concatenate(list(pool.map(run, np.split(frames, [1, 2, 5, 6, 13]))))
            for found in (run(frames), apart):
                assert (unit(found) * unit(expected)).sum(-1).min() > 0.99, network

import copy

import pytest
import timm
import torch

from whatsit.model.networks.encoder import create_backbone
from whatsit.training.clips.folding import fold_norms


def gradients(backbone, frames, bf16=False):
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        features = backbone(frames).double()
    features.square().sum().backward()
    return features.detach(), torch.cat([parameter.grad.flatten() for parameter in backbone.parameters()])


@pytest.mark.parametrize(
    "name", ["efficientnet_b0.ra_in1k", "tf_efficientnet_b0.ns_jft_in1k", "mixnet_s", "resnetv2_18"]
)
def test_folding_changes_no_feature_gradient_or_name(name):
    torch.manual_seed(0)
    plain = create_backbone(name, pretrained="." in name).double().eval()
    for module in plain.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.running_mean += 0.01
    folded, frames = copy.deepcopy(plain), torch.randn(2, 3, 64, 64, dtype=torch.float64)
    fold_norms(folded)
    assert list(folded.state_dict()) == list(plain.state_dict())
    for found, expected in zip(gradients(folded, frames), gradients(plain, frames), strict=True):
        assert (found - expected).norm() < 1e-6 * expected.norm()


def test_an_efficientnet_is_left_with_no_norm_to_run_and_has_its_gradients_in_bf16():
    torch.manual_seed(0)
    plain, frames = create_backbone("efficientnet_b0.ra_in1k").eval(), torch.rand(2, 3, 96, 96)
    folded = copy.deepcopy(plain)
    fold_norms(folded)
    assert all("forward" in vars(one) for one in folded.modules() if isinstance(one, timm.layers.BatchNormAct2d))
    assert torch.cosine_similarity(gradients(folded, frames, bf16=True)[1], gradients(plain, frames)[1], 0) > 0.9

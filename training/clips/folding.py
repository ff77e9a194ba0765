"""Frozen batch norms, folded into the convolutions before them at each pass.

The scale and shift still get their gradients, through the small weights and not through the large maps.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from timm.layers.norm_act import BatchNormAct2d
from timm.models import EfficientNet
from torch import Tensor, nn


def fold_norms(backbone: nn.Module) -> None:
    """Parameters keep their names. Only in an EfficientNet is a norm known to follow the layer declared before it."""
    for parent in backbone.modules() if isinstance(backbone, EfficientNet) else ():
        for convolution, norm in pairwise(parent.children()):
            if type(convolution) is nn.Conv2d and convolution.bias is None and type(norm) is BatchNormAct2d:
                convolution.forward = partial(_convolve, convolution, norm)  # type: ignore[method-assign]
                norm.forward = norm.act.forward  # type: ignore[method-assign]


def _convolve(convolution: nn.Conv2d, norm: BatchNormAct2d, x: Tensor) -> Tensor:
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
    weight, bias = convolution.weight * scale[:, None, None, None], norm.bias - norm.running_mean * scale
    convolve: Callable[[Tensor], Tensor] = partial(convolution._conv_forward, weight=weight, bias=bias)
    if convolution.groups > 1 and x.is_cpu and x.dtype == torch.bfloat16 and torch.is_grad_enabled():
        with torch.autocast("cpu", enabled=False):  # oneDNN's depthwise gradients are far slower in bf16.
            return convolve(x.float()).to(x.dtype)
    return convolve(x)

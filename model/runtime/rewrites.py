"""Changes to a converted graph that make it quicker on a CPU, and barely move its numbers."""

from typing import Any

import numpy as np
import openvino as ov
from openvino import opset13 as ops
from openvino.utils import replace_node

REACH = 10
ROOT_OF_SIGMOID = (
    -7.1945586e-06,
    2.4028864e-04,
    -3.0699926e-03,
    1.7483911e-02,
    -2.5200471e-02,
    -0.18044318,
    0.70923034,
)
"""P, highest power first: the minimax fit of t P(t)^2 to t sigmoid(-t) from 0 to `REACH`."""


def silu_as_polynomial(model: ov.Model) -> None:
    """silu(x) is relu(x) - |x| sigmoid(-|x|), and the polynomial gives it to within 0.0005.

    The exponential and the division are over a third of EfficientNet's time. The shape must be fixed: only then does
    OpenVINO fuse these steps into one loop.
    """
    for node in model.get_ops():
        if node.get_type_name() == "Swish" and node.shape[-1] > 1:  # The squeezed ones cost nothing.
            x = node.input_value(0)
            distance = ops.minimum(ops.abs(x), _number(REACH))
            root = _number(ROOT_OF_SIGMOID[0])
            for coefficient in ROOT_OF_SIGMOID[1:]:
                root = distance * root + _number(coefficient)
            replace_node(node, ops.relu(x) - distance * root * root)


def weights_as_bytes(model: ov.Model) -> None:
    """Each linear layer's, with a scale for each output. OpenVINO keeps them so, and unpacks them as it multiplies."""
    for node in model.get_ops():
        weights = node.input_value(1).get_node() if node.get_type_name() == "MatMul" else None
        if weights is not None and weights.get_type_name() == "Constant":
            scales = np.abs(weights.data).max(int(node.get_transpose_b()), keepdims=True) / 127
            levels, zeros = np.round(weights.data / scales) + 128, np.full(scales.shape, 128)
            levels, zeros = (ops.convert(ops.constant(part.astype(np.uint8)), np.float32) for part in (levels, zeros))
            node.input(1).replace_source_output(((levels - zeros) * ops.constant(scales)).output(0))


def _number(value: float) -> Any:
    return ops.constant(np.float32(value))

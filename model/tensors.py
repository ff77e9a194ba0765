"""Named arrays as one string of bytes, in the safetensors format."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

Tensors = dict[str, NDArray[Any]]

_KINDS = {"F": "f", "I": "i", "U": "u"}


def pack(tensors: Tensors) -> bytes:
    return save({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()})


def unpack(packed: bytes) -> Tensors:
    """Read-only views. safetensors' own reader copies, which would double the memory of every user being served."""
    start = 8 + int.from_bytes(packed[:8], "little")
    data, tensors = np.frombuffer(packed, np.uint8, offset=start), {}
    for name, entry in json.loads(packed[8:start]).items():
        kind, bits = entry["dtype"][0], entry["dtype"][1:]
        dtype = f"<{_KINDS[kind]}{int(bits) // 8}" if kind in _KINDS else bool
        tensors[name] = data[slice(*entry["data_offsets"])].view(dtype).reshape(entry["shape"])
    return tensors

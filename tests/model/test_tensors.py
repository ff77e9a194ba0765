import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors.numpy import load

from whatsit.model.tensors import pack, unpack

KINDS = st.sampled_from(["bool", "uint8", "int8", "int64", "float16", "float32", "float64"])


@given(st.dictionaries(st.text("abé_", min_size=1), arrays(KINDS, array_shapes(min_side=0)), min_size=1))
def test_unpacking_gives_what_safetensors_does_without_a_copy(tensors):
    packed = pack({name: tensor.T for name, tensor in tensors.items()})
    views, copies = unpack(packed), load(packed)
    assert views.keys() == tensors.keys()
    for name, view in views.items():
        np.testing.assert_array_equal(view, tensors[name].T, strict=True)
        np.testing.assert_array_equal(view, copies[name], strict=True)
        assert view.flags.aligned and not view.flags.writeable
        assert not view.size or np.shares_memory(view, np.frombuffer(packed, np.uint8))

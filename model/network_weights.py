"""The weights of each of a checkpoint's networks: the hub's, with whatever training has changed."""

import numpy as np

from whatsit.model import hub
from whatsit.model.checkpoint import CROP_SIDE, SEGMENTER_SIDE, Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.tensors import Tensors


def weights_of(network: str, checkpoint: Checkpoint) -> Tensors:
    """Under the names that its torch module gives them. There may be others too."""
    description = checkpoint.description
    if network == "adapter":
        return checkpoint.part("adapter")
    if network == "encoder":
        return checkpoint.part("encoder") or _under("backbone", hub.backbone_weights(description.backbone))
    assert description.regions
    if network == "segmenter":
        return _under("backbone", hub.segmenter_weights(description.regions.segmenter, SEGMENTER_SIDE))
    if network == "verifier":
        tower = _under("backbone", hub.verifier_weights(CROP_SIDE))
        return tower | _changed(tower, checkpoint.part("low_rank")) | _under("projection", checkpoint.part("verifier"))
    return _under("taps.backbone", hub.backbone_weights(description.backbone)) | checkpoint.tensors


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def _changed(weights: Tensors, factors: Tensors) -> Tensors:
    """The matrices that have two thin factors, `<name>.up` and `<name>.down`, each with their product added."""
    try:
        return {
            name: weights[name] + factors[f"{name}.up"].astype(np.float32) @ factors[f"{name}.down"].astype(np.float32)
            for name in {factor.rpartition(".")[0] for factor in factors}
        }
    except (KeyError, ValueError) as error:
        raise CheckpointError(
            "bad_checkpoint", f"The checkpoint's tensors don't fit its description: {error}"
        ) from None

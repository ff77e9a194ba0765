"""The networks that a checkpoint serves with, and the tensors that a trained network leaves in one."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from whatsit.model.checkpoint import CROP_SIDE, SEGMENTER_SIDE, Checkpoint
from whatsit.model.errors import CheckpointError
from whatsit.model.networks.cells import Cells, Projection, Taps
from whatsit.model.networks.encoder import Encoder
from whatsit.model.networks.feat import Feat
from whatsit.model.networks.segmenter import Segmenter
from whatsit.model.networks.verifier import Verifier


def tensors_of(**networks: nn.Module) -> dict[str, NDArray[Any]]:
    """For `Checkpoint.tensors`: `tensors_of(encoder=encoder, adapter=feat)`."""
    return {
        f"{network}.{name}": tensor.detach().cpu().numpy()
        for network, module in networks.items()
        for name, tensor in module.state_dict().items()
    }


def restore(module: nn.Module, tensors: dict[str, NDArray[Any]]) -> None:
    try:
        module.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
    except RuntimeError as error:
        raise CheckpointError(
            "bad_checkpoint", f"The checkpoint's tensors don't fit its description: {error}"
        ) from None


def build_networks(checkpoint: Checkpoint) -> dict[str, tuple[nn.Module, Tensor]]:
    """Each network by name, ready to run, with an example of its input."""
    description = checkpoint.description
    modules: dict[str, nn.Module]
    if regions := description.regions:
        taps, width, side = Taps(description.backbone), regions.look_width, SEGMENTER_SIDE
        search, look = Projection(regions.search_width), Projection(width)
        restore(search, checkpoint.part("search"))
        restore(look, checkpoint.part("look"))
        segmenter = Segmenter(regions.segmenter, side)
        modules = {"search": Cells(taps, search), "look": Cells(taps, search, look), "segmenter": segmenter}
        modules["verifier"] = verifier = Verifier(CROP_SIDE, regions.verifier_width)
        restore(verifier.projection, checkpoint.part("verifier"))
    else:
        trained = checkpoint.part("encoder")
        encoder = Encoder(description, pretrained=not trained)
        if trained:
            restore(encoder, trained)
        modules, width, side = {"encoder": encoder}, encoder.width, description.input_size
    networks = {}
    for name, module in modules.items():
        own_side = CROP_SIDE if name == "verifier" else side
        networks[name] = module.eval(), torch.zeros(1, own_side, own_side, 3, dtype=torch.uint8)
    if description.adapter == "feat":
        adapter = Feat(width)
        restore(adapter, checkpoint.part("adapter"))
        networks["adapter"] = (adapter.eval(), torch.zeros(1, 3, width))
    return networks

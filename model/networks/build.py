"""The networks that a checkpoint serves with, and the tensors that a trained network leaves in one."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from model.checkpoint import Checkpoint
from model.errors import CheckpointError
from model.networks.encoder import Encoder
from model.networks.feat import Feat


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
    trained = checkpoint.part("encoder")
    encoder = Encoder(description, pretrained=not trained)
    if trained:
        restore(encoder, trained)
    frame = torch.zeros(1, description.input_size, description.input_size, 3, dtype=torch.uint8)
    networks: dict[str, tuple[nn.Module, Tensor]] = {"encoder": (encoder.eval(), frame)}
    if description.adapter == "feat":
        adapter = Feat(encoder.width)
        restore(adapter, checkpoint.part("adapter"))
        networks["adapter"] = (adapter.eval(), torch.zeros(1, 3, encoder.width))
    return networks

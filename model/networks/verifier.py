"""The image tower of SigLIP 2 (Tschannen et al., 2025), which checks what the search has found."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from whatsit.model.hub import verifier_weights
from whatsit.model.networks.encoder import create_backbone

DEPTH = 10
"""Of its 12 blocks. The last two tell one object from another of its kind no better."""


class Verifier(nn.Module):
    def __init__(self, side: int, width: int) -> None:
        super().__init__()
        options = {"img_size": side, "depth": DEPTH, "act_layer": "gelu_tanh", "global_pool": "", "final_norm": False}
        self.backbone = create_backbone("vit_base_patch16_siglip_224", False, **options)
        self.projection = nn.Linear(self.backbone.num_features, width)
        weights = verifier_weights(side)
        self.backbone.load_state_dict({name: torch.tensor(weights[name]) for name in self.backbone.state_dict()})

    def patches(self, pictures: Tensor) -> Tensor:
        """Bytes (n, side, side, 3) -> (n, patches, 768), each of length 1."""
        scaled = pictures.permute(0, 3, 1, 2).to(self.backbone.pos_embed.dtype) / 127.5 - 1
        return functional.normalize(self.backbone.forward_features(scaled), dim=-1)

    def forward(self, pictures: Tensor) -> Tensor:
        """Bytes (n, side, side, 3) -> (n, patches, width)."""
        projected: Tensor = self.projection(self.patches(pictures))
        return projected

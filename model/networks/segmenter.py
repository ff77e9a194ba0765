"""DINOv2 with registers (Darcet et al., ICLR 2024), which finds the object while teaching, and only then."""

import torch
from torch import Tensor, nn

from whatsit.model.networks.encoder import Normalise, create_backbone


class Segmenter(nn.Module):
    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.backbone = create_backbone(name, img_size=size)

    def forward(self, pictures: Tensor) -> Tensor:
        """Bytes (n, size, size, 3) -> (n, patches, width + 1): a patch's feature, and the class token's attention."""
        net = self.backbone
        x = net.blocks[:-1](net._pos_embed(net.patch_embed(self.normalise(pictures))))
        last, prefix = net.blocks[-1], net.num_prefix_tokens
        heads = last.attn.qkv(last.norm1(x)).unflatten(-1, (3, last.attn.num_heads, -1))
        affinity = (heads[:, :1, 0] * heads[:, prefix:, 1]).sum(-1) * last.attn.scale  # (n, patches, heads)
        return torch.cat([net.norm(last(x))[:, prefix:], affinity.softmax(1).mean(-1, keepdim=True)], -1)

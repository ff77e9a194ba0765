"""A feature for each 16-pixel cell of a picture, from several depths of EfficientNet-B0."""

import torch
from timm.layers.conv2d_same import Conv2dSame
from torch import Tensor, nn
from torch.nn import functional

from whatsit.model.networks.encoder import Normalise, create_backbone

FINE_WIDTHS = (240, 240, 112)
COARSE_WIDTHS = (672, 1280)


class EvenlyPadded(nn.Module):
    """A convolution of stride 2 with TensorFlow's padding, which for even sides is constant and so needs no copy."""

    def __init__(self, convolution: Conv2dSame) -> None:
        super().__init__()
        self.weight, self.groups = convolution.weight, convolution.groups
        total = convolution.kernel_size[0] - 2
        self.padding = (total // 2, total - total // 2) * 2

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv2d(functional.pad(x, self.padding), self.weight, stride=2, groups=self.groups)


class Taps(nn.Module):
    """Early layers know colour and print, which tell look-alikes apart. Late ones know shape, which survives turning.

    Three taps are inside their blocks, before the squeeze that mixes in the rest of the picture. They were chosen among
    twelve by how well each told objects apart in crops of five labelled sets.
    """

    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.backbone = create_backbone(backbone)
        for name, module in list(self.backbone.named_modules()):
            if isinstance(module, Conv2dSame):
                self.backbone.set_submodule(name, EvenlyPadded(module))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Bytes (n, 32 rows, 32 columns, 3) -> (n, 2 rows, 2 columns, 592), (n, rows, columns, 1952)."""
        net = self.backbone
        x = net.bn1(net.conv_stem(self.normalise(pictures)))
        inner, outer = [], []
        for stage, blocks in enumerate(net.blocks):
            for number, block in enumerate(blocks):
                if (stage, number) in ((2, 1), (3, 0), (5, 0)):
                    inner.append(block.bn2(block.conv_dw(block.bn1(block.conv_pw(x)))))
                    y = block.bn3(block.conv_pwl(block.se(inner[-1])))
                    x = x + y if block.has_skip else y
                else:
                    x = block(x)
            outer.append(x)
        fine = torch.cat([functional.avg_pool2d(inner[0], 2), inner[1], outer[4]], 1)
        coarse = torch.cat([inner[2], net.bn2(net.conv_head(x))], 1)
        return fine.permute(0, 2, 3, 1), coarse.permute(0, 2, 3, 1)


def doubled(cells: Tensor) -> Tensor:
    """(n, rows, columns, width) -> (n, 2 rows, 2 columns, width)."""
    return functional.interpolate(cells.permute(0, 3, 1, 2), scale_factor=2.0, mode="bilinear").permute(0, 2, 3, 1)


class Projection(nn.Module):
    """Linear, so that the feature of a region is the mean of its cells'."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.fine = nn.Linear(sum(FINE_WIDTHS), width)
        self.coarse = nn.Linear(sum(COARSE_WIDTHS), width, bias=False)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        cells: Tensor = self.fine(fine) + doubled(self.coarse(coarse))
        return cells


class Cells(nn.Module):
    """Each cell's search feature, of length 1, and then its look feature if there is a `look` projection."""

    def __init__(self, taps: Taps, search: Projection, look: Projection | None = None) -> None:
        super().__init__()
        self.taps, self.search, self.look = taps, search, look

    def forward(self, pictures: Tensor) -> Tensor:
        taps = self.taps(pictures)
        cells = functional.normalize(self.search(*taps), dim=-1)
        return cells if self.look is None else torch.cat([cells, self.look(*taps)], -1)

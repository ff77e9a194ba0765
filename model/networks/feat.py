"""FEAT (Ye et al., CVPR 2020), as the winner of ORBIT 2022 configured it."""

from torch import Tensor, nn
from torch.nn import functional


class Feat(nn.Module):
    """One attention block over the set of a user's prototypes. Queries are not adapted."""

    def __init__(self, width: int, attention_dropout: float = 0.1, output_dropout: float = 0.5) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width)
        self.attention_dropout = attention_dropout
        self.output_dropout = nn.Dropout(output_dropout)
        self.norm = nn.LayerNorm(width)
        for layer in (self.query, self.key, self.value, self.output):
            nn.init.xavier_normal_(layer.weight)

    def forward(self, prototypes: Tensor) -> Tensor:
        """(objects, width) -> (objects, width)."""
        parts = self.query(prototypes), self.key(prototypes), self.value(prototypes)
        context = functional.scaled_dot_product_attention(*parts, dropout_p=self.attention_dropout * self.training)
        summed = prototypes + self.output_dropout(self.output(context))
        # Calling the norm would fix the width of the exported graph.
        return functional.layer_norm(summed, summed.shape[-1:], self.norm.weight, self.norm.bias)

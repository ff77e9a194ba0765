"""FEAT (Ye et al., CVPR 2020), as the winner of ORBIT 2022 configured it."""

from torch import Tensor, nn


class Feat(nn.Module):
    """One attention block over the set of a user's prototypes. Queries are not adapted."""

    def __init__(self, width: int, attention_dropout: float = 0.1, output_dropout: float = 0.5) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width)
        self.attention_dropout = nn.Dropout(attention_dropout)
        self.output_dropout = nn.Dropout(output_dropout)
        self.norm = nn.LayerNorm(width)
        for layer in (self.query, self.key, self.value, self.output):
            nn.init.xavier_normal_(layer.weight)

    def forward(self, prototypes: Tensor) -> Tensor:
        """(objects, width) -> (objects, width)."""
        affinity = self.query(prototypes) @ self.key(prototypes).transpose(-1, -2) / prototypes.shape[-1] ** 0.5
        context = self.attention_dropout(affinity.softmax(-1)) @ self.value(prototypes)
        adapted: Tensor = self.norm(prototypes + self.output_dropout(self.output(context)))
        return adapted

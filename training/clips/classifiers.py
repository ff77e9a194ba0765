"""From support features (clips, width) and their labels to a function that scores queries: one for each learner."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from whatsit.model.checkpoint import Description
from whatsit.model.networks.feat import Feat
from whatsit.model.similarity import logits

Classify = Callable[[Tensor], Tensor]
"""(queries, width) -> logits (queries, objects)"""


def class_means(features: Tensor, labels: Tensor) -> Tensor:
    members = nn.functional.one_hot(labels).T.to(features.dtype)
    return members @ features / members.sum(1, keepdim=True)


class Prototypes(nn.Module):
    """ProtoNet (Snell et al., 2017), with or without FEAT."""

    def __init__(self, width: int, description: Description) -> None:
        super().__init__()
        self.description = description
        self.adapter = Feat(width) if description.adapter == "feat" else nn.Identity()

    def forward(self, features: Tensor, labels: Tensor) -> Classify:
        prototypes = self.adapter(class_means(features, labels))
        return lambda queries: logits(queries, prototypes, self.description)


class Generated(nn.Module):
    """CNAPs (Requeima et al., 2019): a linear classifier, generated from the class means."""

    def __init__(self, width: int, description: Description) -> None:
        super().__init__()
        self.scale = description.scale
        self.weights, self.biases = (
            nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, width), nn.ELU(), nn.Linear(width, out))
            for out in (width, 1)
        )

    def forward(self, features: Tensor, labels: Tensor) -> Classify:
        means = class_means(features, labels)
        weights, biases = means + self.weights(means), self.biases(means)[:, 0]
        return lambda queries: nn.functional.linear(queries, weights, biases) / self.scale


class Mahalanobis(nn.Module):
    """Simple CNAPs (Bateni et al., 2020).

    A class of n clips has the covariance n / (n + 1) of its own, plus 1 / (n + 1) of the task's, plus the identity.
    That is I + A'A for an A with a row for each deviation from a mean. By Woodbury's identity the matrix to factor is
    then as wide as the support set is long, which in training is far less than the features' 1,280.
    """

    def __init__(self, width: int, description: Description) -> None:
        super().__init__()
        self.scale = description.scale

    def forward(self, features: Tensor, labels: Tensor) -> Classify:
        task = _deviations(features)
        classes = []
        for label, mean in enumerate(class_means(features, labels)):
            own = features[labels == label]
            share = len(own) / (len(own) + 1)
            rows = torch.cat([share**0.5 * _deviations(own), (1 - share) ** 0.5 * task])
            factor = torch.linalg.cholesky(torch.eye(len(rows), device=rows.device) + rows @ rows.T)
            classes.append((mean, torch.linalg.solve_triangular(factor, rows, upper=False)))

        def classify(queries: Tensor) -> Tensor:
            distances = [
                (queries - mean).square().sum(1) - ((queries - mean) @ explained.T).square().sum(1)
                for mean, explained in classes
            ]
            return -torch.stack(distances, 1) / self.scale

        return classify


def _deviations(features: Tensor) -> Tensor:
    """Rows whose product with themselves is the sample covariance, which is zero for a single clip."""
    scaled: Tensor = (features - features.mean(0)) / max(1, len(features) - 1) ** 0.5
    return scaled


CLASSIFIERS = {"protonet": Prototypes, "cnaps": Generated, "simple_cnaps": Mahalanobis}

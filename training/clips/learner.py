"""One episode's loss, by LITE."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from whatsit.model.checkpoint import Checkpoint
from whatsit.training.clips.detection import DetectionHead
from whatsit.training.clips.episodes import Episode
from whatsit.training.clips.focus import chooser
from whatsit.training.clips.network import Network, Support, View
from whatsit.training.clips.settings import Learning
from whatsit.training.data.loading import Clips
from whatsit.training.job import Learner
from whatsit.training.lite import with_gradient


class ClipLearner(Learner[Episode]):
    def __init__(self, network: Network, learning: Learning, transform: Any = None) -> None:
        super().__init__()
        self.network, self.learning, self.transform = network, learning, transform
        if not learning.backbone_rate:
            network.encoder.requires_grad_(False)
        self.detection = None
        if learning.detection_weight:
            self.detection = DetectionHead(network.encoder.width, network.description.clip_length)

    def losses(self, episode: Episode) -> Iterator[Tensor]:
        network, learning = self.network, self.learning
        support_view = self._view(episode.support, masked=learning.mask == "support")
        query_view = self._view(episode.query, masked=learning.mask == "query")
        whole = network.study(support_view, learning.query_batch)
        choose = chooser(episode.support, learning.choose, learning.gradient_clips)
        labels = torch.from_numpy(episode.query.labels)
        for chosen in torch.split(torch.arange(len(labels)), learning.query_batch):
            support = self.lite(whole, support_view, choose)
            batch = network.batch(query_view, chosen)
            features = network.encode(batch, support.weights)
            loss = nn.functional.cross_entropy(network.classify(support)(features), labels[chosen].to(features.device))
            if self.detection:
                loss = loss + learning.detection_weight * self.detection(features, batch.boxes)
            yield loss * len(chosen) / len(labels)
        if network.film:
            yield learning.gate_penalty * network.film.penalty()

    def lite(self, whole: Support, view: View, choose: Callable[[], Tensor]) -> Support:
        """The same values, with gradients through a few clips. CNAPs' two uses of the set each draw their own."""
        network, weights = self.network, {}
        if network.film and whole.summaries is not None:
            summaries = with_gradient(
                whole.summaries, lambda few: network.summarise(network.batch(view, few)), choose()
            )
            weights = network.film(summaries.mean(0))
        elif not self.learning.backbone_rate:
            return whole
        features = with_gradient(
            whole.features, lambda few: network.encode(network.batch(view, few), weights), choose()
        )
        return Support(features, whole.labels, whole.summaries, weights)

    def score(self, episode: Episode) -> float:
        """The percentage of query clips that are named rightly."""
        network, size = self.network, self.learning.query_batch
        support = network.study(View(episode.support), size)
        scores = network.classify(support)(network.encode_set(View(episode.query), support.weights, size))
        return 100 * float((scores.argmax(1).cpu().numpy() == episode.query.labels).mean())

    def rates(self) -> list[tuple[list[nn.Parameter], float]]:
        modules = [
            (self.network.encoder, self.learning.backbone_rate),
            (self.network.film, 1.0),
            (self.network.classifier, 1.0),
            (self.detection, self.learning.detection_rate),
        ]
        groups = [([p for p in module.parameters() if p.requires_grad], rate) for module, rate in modules if module]
        return [group for group in groups if group[0]]

    def export(self) -> Checkpoint:
        return self.network.export()

    def _view(self, clips: Clips, masked: bool) -> View:
        return View(clips, self.transform, int(torch.randint(2**62, ())), masked)

from itertools import combinations, product

import numpy as np
import pytest
import torch
from torch import nn

from whatsit.model.checkpoint import Description
from whatsit.training.clips import learner as learner_module
from whatsit.training.clips.episodes import Episode
from whatsit.training.clips.learner import ClipLearner
from whatsit.training.clips.network import Network, View
from whatsit.training.clips.settings import Learning
from whatsit.training.data.loading import Clips, decode
from whatsit.training.data.transforms import build_transform
from whatsit.training.lite import encode_all, with_gradient
from whatsit.training.machine import Machine

SIZE = 32
LEARNERS = {
    "feat": {"adapter": "feat", "metric": "squared_distance"},
    "cnaps": {"learner": "cnaps"},
    "simple_cnaps": {"learner": "simple_cnaps"},
}


def clips_of(photos, names, labels):
    frames = np.stack([decode(str(photos / name))[::8, ::8][:SIZE, :SIZE] for name in names])
    boxes = np.full((len(names), 4), np.nan, np.float32)
    return Clips(frames, boxes, np.arange(len(names))[:, None], np.array(labels))


@pytest.fixture(scope="module")
def episode(photos):
    support = clips_of(photos, ["toy-0/0.jpg", "toy-0/1.jpg", "toy-1/0.jpg"], [0, 0, 1])
    return Episode(support, clips_of(photos, ["toy-0/2.jpg", "toy-1/2.jpg"], [1, 0]))


@pytest.fixture(scope="module", params=LEARNERS)
def network(request):
    torch.manual_seed(0)
    description = Description(input_size=SIZE, clip_length=1, scale=300, **LEARNERS[request.param])
    return Network(description, Machine(torch.device("cpu"))).eval()


def gradients(network, losses):
    """By part of the network, so that an error in a part with small gradients can't hide."""
    network.zero_grad()
    for loss in losses:
        loss.backward()
    parts = {name: list(part.parameters()) for name, part in network.parts().items()}
    if network.film:
        parts["set encoder"] = list(network.film.set_encoder.parameters())
    trained = {name: [p.grad.flatten() for p in part if p.requires_grad] for name, part in parts.items()}
    return {name: torch.cat(found) for name, found in trained.items() if found}


def plain_gradients(network, episode):
    support, query = (network.batch(View(clips), torch.arange(len(clips))) for clips in vars(episode).values())
    weights = network.film(network.summarise(support).mean(0)) if network.film else {}
    classify = network.classifier(network.encode(support, weights), torch.tensor(episode.support.labels))
    loss = nn.functional.cross_entropy(classify(network.encode(query, weights)), torch.tensor(episode.query.labels))
    return gradients(network, [loss])


def error(found, exact):
    return max(float((found[name] - exact[name]).norm() / exact[name].norm()) for name in exact)


def test_with_every_clip_chosen_the_gradient_is_plain_backpropagation(network, episode):
    learner = ClipLearner(network, Learning(gradient_clips=3, query_batch=1, gate_penalty=0))
    assert error(gradients(network, learner.losses(episode)), plain_gradients(network, episode)) < 1e-3


def test_the_mean_gradient_over_all_subsets_is_plain_backpropagation(network, episode, monkeypatch):
    learner = ClipLearner(network, Learning(gradient_clips=2, gate_penalty=0))
    subsets = [torch.tensor(subset) for subset in combinations(range(3), 2)]
    found = []
    for draws in product(subsets, repeat=2 if network.film else 1):
        left = list(draws)
        monkeypatch.setattr(learner_module, "chooser", lambda *_, left=left: left.pop)
        found.append(gradients(network, learner.losses(episode)))
        assert not left
    exact = plain_gradients(network, episode)
    assert error({name: torch.stack([one[name] for one in found]).mean(0) for name in exact}, exact) < 1e-3
    assert error(found[0], exact) > 0.05


def test_the_value_is_that_of_all_and_only_the_chosen_are_scaled():
    weight = torch.tensor(2.0, requires_grad=True)
    inputs = torch.tensor([1.0, 10.0, 100.0, 1000.0])

    def encode(indices):
        return weight * inputs[indices]

    features = with_gradient(encode_all(encode, 4, batch=3), encode, torch.tensor([2, 0]))
    (features.sum() + 5 * weight).backward()
    assert features.tolist() == [2, 20, 200, 2000]
    assert weight.grad == (1 + 100) * 4 / 2 + 5


def test_what_is_kept_for_the_backward_pass_does_not_follow_the_support_set(network, episode):
    learner = ClipLearner(network, Learning(gradient_clips=2), build_transform([{"name": "RandomHorizontalFlip"}]))

    def kept_images(count):
        old, repeat = episode.support, np.arange(count) % 3
        support = Clips(old.frames[repeat], old.boxes[repeat], np.arange(count)[:, None], old.labels[repeat])
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: sizes.append(t.nbytes * (t.ndim == 4)), lambda _: None):
            next(learner.losses(Episode(support, episode.query)))
        return sum(sizes)

    assert kept_images(30) == kept_images(3) > 0

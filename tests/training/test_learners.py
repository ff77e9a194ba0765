import numpy as np
import pytest
import torch

from whatsit.model.checkpoint import Description
from whatsit.training.clips.classifiers import Generated, Mahalanobis, class_means
from whatsit.training.clips.detection import DetectionHead
from whatsit.training.clips.focus import chooser, mask_outside
from whatsit.training.clips.network import Network, View
from whatsit.training.data.loading import Clips
from whatsit.training.machine import Machine

NONE = [np.nan] * 4


@pytest.fixture(scope="module")
def cnaps():
    return Network(Description(input_size=32, learner="cnaps"), Machine(torch.device("cpu")))


def noise_clips(amounts, boxes=None):
    noise = np.random.default_rng(0).random((32, 32, 3))
    frames = np.array([noise * amount for amount in amounts]).astype(np.uint8)
    boxes = np.array(boxes or [NONE] * len(amounts), np.float32)
    return Clips(frames, boxes, np.arange(len(amounts))[:, None], np.zeros(len(amounts), np.int64))


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [("most_blur", [1, 3]), ("least_blur", [2, 0]), ("smallest_box", [3, 0]), ("largest_box", [2, 0])],
)
def test_flite_chooses_clips_by_blur_or_box(choice, chosen):
    clips = noise_clips([120, 10, 250, 60], [[0, 0, 0.5, 0.5], NONE, [0, 0, 0.9, 0.4], [0.5, 0.5, 0.1, 0.5]])
    assert chooser(clips, choice, 2)().tolist() == chosen


def test_random_clips_are_drawn_afresh():
    torch.manual_seed(0)
    choose = chooser(noise_clips([1, 2, 3, 4]), "random", 2)
    assert len({frozenset(choose().tolist()) for _ in range(60)}) == 6


def test_forced_attention_zeroes_what_is_outside_the_box():
    masked = mask_outside(torch.ones(2, 3, 4, 4), torch.tensor([[0.25, 0.5, 0.75, 0.25], NONE]))
    assert masked[0, 1].tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 1], [0, 0, 0, 0]]
    assert masked[1].all()


def test_the_mask_is_applied_after_normalising(cnaps):
    batch = cnaps.batch(View(noise_clips([0], [[0, 0, 0.5, 1]]), masked=True), torch.arange(1))
    assert (batch.frames[..., :16] < -1).all()
    assert not batch.frames[..., 16:].any()


def test_the_detection_head_learns_boxes_and_ignores_frames_without():
    torch.manual_seed(0)
    head, features = DetectionHead(16, 2), torch.randn(2, 16)
    boxes = torch.tensor([[[0.1, 0.2, 0.3, 0.3], NONE], [[0.5, 0.5, 0.4, 0.2], [0.4, 0.5, 0.4, 0.2]]])
    optimiser, first = torch.optim.Adam(head.parameters(), 2e-3), head(features, boxes).item()
    for _ in range(150):
        optimiser.zero_grad()
        head(features, boxes).backward()
        optimiser.step()
    assert head(features, boxes) < 0.15 < 0.6 < first
    assert head(features, torch.full((2, 2, 4), torch.nan)) == head(features[:1], boxes[:1]) == 0


def test_film_is_at_18_places_of_a_frozen_backbone_and_starts_near_the_identity(cnaps):
    places = list(cnaps.film.places)
    assert len(places) == 18
    assert places[:3] + places[-1:] == ["bn1", "blocks.0.0.bn1", "blocks.1.0.bn2", "bn2"]
    assert not any(parameter.requires_grad for parameter in cnaps.encoder.parameters())
    view = View(noise_clips([250, 100]))
    plain, adapted = cnaps.encode_set(view, {}, 8), cnaps.study(view, 8).features
    assert 0 < (adapted - plain).norm() / plain.norm() < 0.2
    assert torch.equal(cnaps.encode_set(view, {}, 8), plain)


def test_batch_norm_statistics_stay_frozen_in_training(cnaps):
    assert not any(module.training for module in cnaps.train().encoder.modules())


def test_simple_cnaps_is_the_mahalanobis_distance_of_the_paper():
    rng = np.random.default_rng(0)
    features, queries, labels = rng.normal(size=(7, 5)), rng.normal(size=(3, 5)), np.array([0, 1, 0, 0, 1, 2, 0])
    expected = []
    for label in range(3):
        own = features[labels == label]
        n = len(own)
        covariance = n / (n + 1) * (np.cov(own.T) if n > 1 else 0) + np.cov(features.T) / (n + 1) + np.eye(5)
        offsets = queries - own.mean(0)
        expected.append(-(offsets @ np.linalg.inv(covariance) * offsets).sum(1))
    classify = Mahalanobis(5, Description(scale=1))(torch.tensor(features), torch.tensor(labels))
    assert classify(torch.tensor(queries)).numpy() == pytest.approx(np.array(expected).T)


def test_the_generated_classifier_skips_from_the_class_means():
    features, labels = torch.tensor([[1.0, 0], [0, 4], [3, 0]]), torch.tensor([0, 1, 0])
    assert class_means(features, labels).tolist() == [[2, 0], [0, 4]]
    generated = Generated(2, Description(scale=1)).requires_grad_(False)
    for parameter in generated.parameters():
        parameter.zero_()
    assert generated(features, labels)(torch.tensor([[1.0, 2]])).tolist() == [[2, 8]]

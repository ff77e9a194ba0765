"""Looks, checks and their parts, on drawn things and the shipped networks."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from whatsit.model.box import WHOLE, Box
from whatsit.model.example import Example
from whatsit.model.media.recording import Recording
from whatsit.model.query_image import QueryImage
from whatsit.model.regions.crops import crop, framing, uncrop
from whatsit.model.regions.prototypes import Views, Whitening
from whatsit.model.regions.verify.check import check
from whatsit.model.regions.verify.colour import palette
from whatsit.model.regions.verify.evidence import COLUMN
from whatsit.model.regions.verify.keypoints import Keypoints, Print, match
from whatsit.model.regions.verify.look import look_at
from whatsit.model.similarity import unit
from whatsit.model.tuning import Exposure
from whatsit.model.tuning import Keypoints as Settings
from whatsit.service.commands.demo_pictures import BELONGINGS, desk, teaching_pictures
from whatsit.training.head.things import writing

SETTINGS = Settings()


def card(seed):
    return cv2.resize(writing(np.random.default_rng(seed))[..., :3], (400, 400), interpolation=cv2.INTER_CUBIC)


def matched(taught, seen, on_object=True):
    known, found = (Keypoints.detect(picture, WHOLE, 400, SETTINGS) for picture in (taught, seen))
    flags = np.full(len(known.points), on_object)
    return match([Print(known.points, known.descriptors, flags, framing(WHOLE, taught), 0)], found, SETTINGS)


@pytest.mark.parametrize("angle", [10, 90, 200])
def test_a_print_is_matched_at_any_angle_and_another_is_not(angle):
    turned = cv2.warpAffine(card(1), cv2.getRotationMatrix2D((200, 200), angle, 0.7), (400, 400))
    assert matched(card(1), turned).inliers > 40
    other = matched(card(2), turned)
    assert other is None or other.inliers < 12


def test_keypoints_around_an_object_do_not_match_on_their_own():
    assert matched(card(1), card(1), on_object=False) is None


def test_a_palette_ignores_the_exposure_and_the_ground_but_not_the_hue():
    inside = np.repeat([1.0, 0.0], 50)

    def of(thing, ground):
        return palette(np.repeat(np.array([[thing], [ground]], np.uint8), 80, 0).repeat(160, 1), inside)

    red = of((200, 60, 60), (0, 0, 0))
    assert red @ of((170, 51, 51), (20, 220, 20)) > 0.9
    assert red @ of((60, 60, 200), (0, 0, 0)) < 0.05


def test_whitening_parts_look_alikes_and_leaves_another_thing_alone():
    kind, first, second, mug, other = np.eye(5, dtype=np.float32)
    one, twin, like_a_mug = unit(2 * kind + first), unit(2 * kind + second), unit(2 * mug + other)
    alone, among = Whitening.of([mug[None]], 2), Whitening.of([mug[None], one[None], twin[None]], 2)
    assert among(one) @ among(twin) < one @ twin - 0.2
    assert among(like_a_mug) @ among(mug) == pytest.approx(alone(like_a_mug) @ alone(mug))


def test_the_nearest_view_is_each_objects_own():
    views = Views.of([np.array([[1, 0], [0, 1]]), np.array([[0.6, 0.8]])])
    assert views.nearest(np.array([0, 1])).tolist() == pytest.approx([1, 0.8])


def test_a_box_comes_back_from_its_crop():
    picture, box = np.zeros((480, 640, 3), np.uint8), Box(0.25, 0.5, 0.15, 0.2)
    picture[box.slices(picture.shape)] = 255
    frame = framing(box, picture)
    x, y, width, height = cv2.boundingRect((crop(picture, frame, Exposure())[..., 0] > 127).view(np.uint8))
    assert uncrop(Box(x / 160, y / 160, width / 160, height / 160), frame, (640, 480)).iou(box) > 0.96


def test_a_check_does_not_take_a_neighbours_print_for_the_things_own(default):
    memory = default.remember({"card": default.learn([Example(Recording.from_frames([card(1)]), WHOLE)]).features})
    picture = np.full((480, 800, 3), 90, np.uint8)
    picture[140:340, 400:600] = cv2.resize(card(1), (200, 200), interpolation=cv2.INTER_AREA)
    cv2.circle(picture, (310, 240), 70, (200, 40, 40), -1)
    given = QueryImage(picture), memory.prototypes, default.pipeline.networks, default.pipeline.tuning
    boxes = Box(0.5, 0.29, 0.25, 0.42), Box(0.3, 0.35, 0.175, 0.3)
    looks = [replace(look, box=box) for look, box in zip(look_at([(b, 0) for b in boxes], *given), boxes, strict=True)]
    on_card, beside = (one.evidence[0, COLUMN["print"]] for one in check(looks, *given, 9000))
    assert on_card > 1 and beside == 0


@pytest.fixture(scope="module")
def cards(default):
    """Two taught cards side by side: their boxes, their places among the objects, and what a look or a check needs."""
    mosaic = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8), (400, 400))
    faces = card(2), mosaic
    taught = {str(n): default.learn([Example(Recording.from_frames([faces[n]]), WHOLE)]).features for n in (0, 1)}
    picture, boxes = np.full((800, 800, 3), 90, np.uint8), [Box(0.24, 0.3, 0.25, 0.25), Box(0.5, 0.3, 0.25, 0.25)]
    for number, box in enumerate(boxes):
        picture[box.slices(picture.shape)] = cv2.resize(faces[number], (200, 200), interpolation=cv2.INTER_AREA)
    pipeline, memory = default.pipeline, default.remember(taught)
    given = QueryImage(picture), memory.prototypes, pipeline.networks, pipeline.tuning
    return boxes, [memory.ids.index(name) for name in taught], given


def test_a_check_of_a_box_that_holds_two_things_settles_on_its_core(cards):
    (first, _), (own, _), given = cards
    both = Box(0.2, 0.25, 0.6, 0.35)
    (look,) = look_at([(both, own)], *given)
    (checked,) = check([replace(look, box=both, core=first, leader=own)], *given, 0)
    assert checked.box.iou(first) > 0.6


def test_a_check_does_not_give_a_track_the_evidence_of_a_neighbour_that_its_box_overlaps(cards):
    (_, second), (own, other), given = cards
    sliver = Box(0.5, 0.38, 0.06, 0.1)
    (look,) = look_at([(sliver, own)], *given)
    (checked,) = check([replace(look, box=sliver, core=sliver, leader=own)], *given, 9000)
    assert checked.evidence[other, COLUMN["print"]] > 1
    (neighbour,) = look_at([(second, other)], *given)
    assert checked.box.iou(second) < 0.3 and checked.evidence[other, COLUMN["cosine"]] < neighbour.cosine - 0.1


def test_a_look_mends_a_poor_box_and_a_check_agrees_on_the_name(default):
    draw, pipeline, features = np.random.default_rng(0), default.pipeline, {}
    two = dict(list(BELONGINGS.items())[:2])
    for name, thing in two.items():
        examples = [Example(Recording.from_frames([one])) for one in teaching_pictures(thing, draw)[:2]]
        features[name] = default.learn(examples).features
    memory, (picture, boxes) = default.remember(features), desk(list(two.values()), draw)
    given = memory.prototypes, pipeline.networks, pipeline.tuning
    looks = look_at([(box.grown(0.3), 0) for box in boxes], QueryImage(picture), *given)
    for name, box, look, checked in zip(
        two, boxes, looks, check(looks, QueryImage(picture), *given, 9000), strict=True
    ):
        assert look.box.iou(box) > box.grown(0.3).iou(box)
        assert memory.ids[look.leader] == memory.ids[checked.evidence[:, COLUMN["verifier"]].argmax()] == name


def test_a_smear_is_forgiven_more_in_a_small_thing_than_in_a_large_one(default):
    memory = default.remember({"card": default.learn([Example(Recording.from_frames([card(1)]), WHOLE)]).features})

    def blur(side, smear):
        picture, box = np.full((640, 640, 3), 90, np.uint8), Box(0.1, 0.1, side / 640, side / 640)
        picture[box.slices(picture.shape)] = cv2.resize(card(1), (side, side), interpolation=cv2.INTER_AREA)
        query, pipeline = QueryImage(cv2.blur(picture, (smear, 1))), default.pipeline
        (look,) = look_at([(box, 0)], query, memory.prototypes, pipeline.networks, pipeline.tuning)
        return look.evidence[0, COLUMN["blur"]]

    assert blur(128, 1) == blur(512, 1) == 0 < blur(512, 21) < blur(128, 21) / 2

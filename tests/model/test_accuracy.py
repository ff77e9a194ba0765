"""A quick guard on accuracy, on samples of sets that nothing was fitted on."""

import json
from itertools import islice

import cv2
import pytest

from whatsit.model.box import Box
from whatsit.model.media.reading import read_frames, read_photo


def learn(default, examples, labelled, names):
    return default.remember({name: default.learn(examples(labelled, name)).features for name in names})


def test_real_video_finds_its_things_and_names_nothing_else(default, examples, data):
    memory = learn(default, examples, "office", ["black-mug", "bowl", "striped-mug"])
    labels, found, wrong = json.loads((data / "office/labels.json").read_text()), [], []
    for video in ("pouring", "bookend", "tub"):
        watcher = default.watch()
        for number, frame in enumerate(islice(read_frames(data / f"office/search/{video}.mp4", 640), 200)):
            present = {one.id: one.box for one in watcher.see(memory, frame).candidates if one.present}
            if (shown := labels[video].get(str(number))) is not None:
                wrong.append(bool(present.keys() - shown.keys()))
                boxes = {name: Box(**box) for name, box in shown.items() if box and name in memory.ids}
                found += [name in present and box.holds_centre_of(present[name]) for name, box in boxes.items()]
    assert len(found) > 60
    assert sum(found) > 0.7 * len(found)
    assert sum(wrong) <= 2


@pytest.fixture(scope="module")
def backpacks(default, examples, data):
    """A user of three backpacks, and photos of five with their names."""
    labels = json.loads((data / "siblings/labels.json").read_text()).items()
    photos = [
        (name, read_photo(data / "siblings/query" / file, 1024)) for file, (name,) in labels if "backpack" in name
    ]
    return learn(default, examples, "siblings", ["backpack-1", "backpack-3", "backpack-5"]), photos


def test_a_taught_backpack_is_found_and_its_untaught_siblings_are_not(default, backpacks):
    (memory, photos), said = backpacks, {0: [], 1: []}
    for name, photo in photos:
        best = default.recognize(memory, photo).best
        said[name in memory.ids].append(best and best.id == name)
    assert said[True].count(True) > 0.6 * len(said[True]) and False not in said[True]
    assert len(said[False]) > 5 and said[False].count(False) <= 1


def test_blur_does_not_excuse_an_untaught_backpack(default, backpacks):
    (memory, photos), led, wrong = backpacks, [], 0
    for name, photo in photos:
        answer = default.recognize(memory, cv2.blur(photo, (15, 1)))
        wrong += bool(answer.best and answer.best.id != name)
        led += [one.present or one.possible for one in answer.candidates if one.id == name]
    assert wrong <= 2 and sum(led) > 0.7 * sum(name in memory.ids for name, _ in photos)


@pytest.mark.parametrize(("name", "word"), [("bravo-orange-juice", "bravo"), ("tropicana-apple-juice", "tropicana")])
def test_a_tall_carton_is_taught_with_its_label(default, examples, name, word):
    assert word in " ".join(default.learn(examples("cartons", name)).text).lower()

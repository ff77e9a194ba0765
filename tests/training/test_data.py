import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from whatsit.training.data.catalogue import all_videos
from whatsit.training.data.check import check_frames
from whatsit.training.data.layout import SPLITS, DataSet
from whatsit.training.data.loading import Clip, Frames, load_clips
from whatsit.training.errors import DataError

VIDEO = "P1--my keys--clutter-pan--aB_c-1"


@pytest.fixture
def read(tmp_path):
    return lambda root, split="test": DataSet(root, tmp_path / "scratch", 64).read(split)


@pytest.fixture
def by_hand(tmp_path):
    """ORBIT's layout as its readme gives it, written without our builder."""
    root = tmp_path / "orbit"
    for kind, video in (("clean", "P1--my keys--clean--x"), ("clutter", VIDEO)):
        folder = root / "test" / "P1" / "my keys" / kind / video
        folder.mkdir(parents=True)
        for number in (1, 2, 3):
            Image.new("RGB", (256, 256), (200, 40 * number, 0)).save(folder / f"{video}-{number:05d}.jpg")
    records = [
        {"object_not_present_issue": False, "object_bounding_box": {"x": 108, "y": 540, "w": 270, "h": 600}},
        {"object_not_present_issue": True, "object_bounding_box": None},
        {"object_not_present_issue": False, "object_bounding_box": None, "blur_issue": True},
    ]
    (root / "annotations" / "test").mkdir(parents=True)
    annotations(root).write_text(json.dumps({f"{VIDEO}-{n:05d}.jpg": one for n, one in enumerate(records, 1)}))
    return root


def annotations(root):
    return root / "annotations" / "test" / f"{VIDEO}.json"


def frame(root, number):
    return root / "test" / "P1" / "my keys" / "clutter" / VIDEO / f"{VIDEO}-{number:05d}.jpg"


def test_orbits_layout_is_read_with_its_annotations(by_hand, read):
    for folder in (by_hand / "test", frame(by_hand, 1).parent):
        (folder / ".DS_Store").touch()
    frame(by_hand, 1).with_name("._" + frame(by_hand, 1).name).touch()
    for root in (by_hand, by_hand / "test"):
        (user,) = read(root)
        (thing,) = user.things
        (video,) = thing.clutter
        assert (user.name, thing.name, video.name, len(thing.clean)) == ("P1", "my keys", VIDEO, 1)
        assert video.present.tolist() == [True, False, True]
        assert video.boxes[0] == pytest.approx([0.1, 0.5, 0.25, 0.5])
        assert np.isnan(video.boxes[1:]).all()


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda root: shutil.rmtree(root / "test/P1/my keys/clean"), "my keys/clean should hold folders of videos"),
        (lambda root: (root / "test/P2").mkdir(), "P2 should hold folders of objects"),
        (lambda root: (root / "test").rename(root / "train"), "has no test split, only train"),
        (lambda root: frame(root, 2).rename(frame(root, 2).with_name("2.jpg")), "2.jpg should be named like"),
        (lambda root: [frame(root, n).unlink() for n in (1, 2, 3)], f"{VIDEO} holds no frames"),
        (lambda root: annotations(root).unlink(), f"{VIDEO}.json is missing"),
        (lambda root: annotations(root).write_text("{"), f"{VIDEO}.json is no ORBIT annotation"),
        (lambda root: annotations(root).write_text("{}"), f"no record of {VIDEO}-00001.jpg"),
        (lambda root: frame(root, 2).write_bytes(b""), "00002.jpg is damaged"),
        (lambda root: frame(root, 2).write_bytes(b"<html>"), "00002.jpg is damaged"),
        (lambda root: frame(root, 3).write_bytes(frame(root, 3).read_bytes()[:-300]), "00003.jpg is damaged"),
    ],
)
def test_a_fault_is_named(by_hand, read, damage, named):
    check_frames(read(by_hand))
    damage(by_hand)
    with pytest.raises(DataError, match=re.escape(named)):
        check_frames(read(by_hand))


@pytest.mark.parametrize("size", [32, 100, 256])
def test_clips_load_in_rgb_with_each_frame_once(by_hand, read, size):
    video = read(by_hand)[0].things[0].clutter[0]
    clips = load_clips([Clip(video, [2, 2], 1), Clip(video, [0, 2], 0)], size, 2)
    assert clips.frames.shape == (2, size, size, 3)
    assert (clips.index.tolist(), clips.labels.tolist()) == ([[0, 0], [1, 0]], [1, 0])
    assert clips.frames.mean((1, 2)) == pytest.approx(np.array([[200, 120, 0], [200, 40, 0]]), abs=3)
    assert clips.boxes[1] == pytest.approx(video.boxes[0])


def test_the_loader_gives_pillows_pixels(orbit, read):
    video = next(all_videos(read(orbit)))
    loaded = load_clips([Clip(video, [10], 0)], 64, 1).frames[0]
    assert np.abs(loaded.astype(int) - Image.open(video.path(10))).max() <= 2


def test_plain_folders_hold_videos_and_upright_photos_and_no_copy_twice(drawn, tmp_path, read):
    folder = tmp_path / "plain" / "train"  # An object, though named like a split.
    folder.mkdir(parents=True)
    for name in ("film.mp4", "film copy.mp4"):
        shutil.copyfile(drawn / "videos/teach/cup/0.mp4", folder / name)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (60, 30), "red").save(folder / "turned.JPG", exif=exif)
    (folder / "credits.txt").write_text("ours")
    (thing,) = read(folder.parent)[0].things
    film, photo = thing.clean
    assert thing.name == "train"
    assert len(film) > 50
    assert [picture.shape for picture in Frames(photo)] == [(60, 30, 3)]


@pytest.mark.parametrize(
    ("file", "named"),
    [("cup/notes.docx", "notes.docx: "), ("cup/more/1.jpg", "more is a folder"), ("1.jpg", "holds no folders")],
)
def test_a_fault_in_plain_folders_is_named(tmp_path, read, file, named):
    path = tmp_path / "plain" / file
    path.parent.mkdir(parents=True)
    path.write_bytes(b"no picture")
    with pytest.raises(DataError, match=named):
        read(tmp_path / "plain")


def test_a_labelled_sets_queries_are_its_clutter(photos, tmp_path, read):
    root = tmp_path / "labelled"
    shutil.copytree(photos / "toy-0", root / "teach" / "kiwi")
    shutil.copytree(photos / "toy-1", root / "query")
    box = {"x": 0.1, "y": 0.2, "width": 0.3, "height": 0.4}
    (root / "labels.json").write_text(json.dumps({"0.jpg": {"kiwi": box}, "1.jpg": {}, "2.jpg": {"kiwi": None}}))
    (thing,) = read(root)[0].things
    assert [video.name for video in thing.clutter] == ["query/0.jpg", "query/2.jpg"]
    assert thing.clutter[0].boxes[0] == pytest.approx(list(box.values()))


def test_validation_objects_are_held_out_of_plain_folders(photos, tmp_path):
    (training,), (validation,) = DataSet(photos, tmp_path, 32).for_training()
    assert (len(training.things), len(validation.things)) == (8, 2)
    assert not {thing.name for thing in training.things} & {thing.name for thing in validation.things}


def test_a_generated_set_is_split_by_object_and_has_empty_frames(orbit, read):
    users = {split: read(orbit, split) for split in SPLITS}
    things = {split: [thing for user in users[split] for thing in user.things] for split in SPLITS}
    assert [len(found) for found in things.values()] == [5, 2, 3]
    assert len({thing.name for found in things.values() for thing in found}) == 10
    clutter = [video for found in things.values() for thing in found for video in thing.clutter]
    assert all((np.isnan(video.boxes[:, 0]) == ~video.present).all() for video in clutter)
    assert 0.5 < np.concatenate([video.present for video in clutter]).mean() < 1

import shutil

import numpy as np
import pytest

from whatsit.model.box import Box
from whatsit.model.media.edges import edge_count
from whatsit.training import cli
from whatsit.training.data.loading import decode
from whatsit.training.generate.videos import clean_video, clutter_video


def test_a_box_is_around_the_pasted_object():
    red, blue = np.full((90, 60, 3), (255, 0, 0), np.uint8), np.full((60, 60, 3), (0, 0, 255), np.uint8)
    absent = 0
    for seed in range(6):
        footage = clutter_video(red, [blue], 60, 96, np.random.default_rng(seed))
        for frame, box in zip(footage.frames, footage.boxes, strict=True):
            rows, columns = np.nonzero(frame[..., 0] > frame[..., 2])
            if box:
                seen = Box(columns.min() / 96, rows.min() / 96, (np.ptp(columns) + 1) / 96, (np.ptp(rows) + 1) / 96)
                assert box.iou(seen) > 0.65
            else:
                absent += 1
                assert len(rows) < 0.15 * 96**2
    assert absent


def test_the_empty_frames_of_a_clean_video_fail_the_edge_filter(photos):
    picture = decode(str(photos / "toy-2" / "0.jpg"))
    footage = [clean_video(picture, 10, 224, np.random.default_rng(seed)) for seed in range(5)]
    assert not all(all(one.present) for one in footage)
    for one in footage:
        assert [edge_count(frame) > 32 for frame in one.frames] == one.present


def test_the_command_repeats_itself_and_overwrites_nothing(photos, tmp_path):
    def build(out):
        cli.build_set([str(photos), "--out", str(out), "--size", "32", "--frames", "2", "--clean-videos", "1"])
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}

    assert build(tmp_path / "one") == build(tmp_path / "two") != {}
    with pytest.raises(SystemExit, match="not an empty folder"):
        build(tmp_path / "one")


def test_a_failed_build_leaves_nothing(photos, tmp_path):
    shutil.copytree(photos, tmp_path / "photos")
    for number, path in enumerate((tmp_path / "photos" / "toy-0").iterdir()):
        path.write_text(str(number))
    with pytest.raises(SystemExit, match=r"toy-0/\w+\.jpg"):
        cli.build_set([str(tmp_path / "photos"), "--out", str(tmp_path / "set"), "--size", "32", "--frames", "2"])
    assert [path.name for path in tmp_path.iterdir()] == ["photos"]

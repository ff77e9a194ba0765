"""Files as phones, cameras and browsers write them, against their index and against ffmpeg."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.media.making import difference, shown_by_ffmpeg
from whatsit.model.errors import MediaError
from whatsit.model.media import jpeg
from whatsit.model.media.reading import is_video, read_frames, read_photo, read_recording
from whatsit.model.media.recording import Recording

REFUSED = {"audio-only-aac.m4a": "audio_only", "chrome-mediarecorder-vp9-noduration.webm": "blank_media"}
# The index gives its stored size. Its pixels are 1137:800, and so says its track header.
WIDE_PIXELS = {"h264-first-pts-10s.mp4": "1137x640"}
TONE_MAP = "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0,zscale=t=bt709,format=bgr24"


@pytest.fixture(scope="module")
def files(data):
    with (data / "media/index.tsv").open() as index:
        return {data / "media" / row["file"]: row for row in csv.DictReader(index, delimiter="\t")}


def test_every_file_teaches_at_its_displayed_size_under_a_wrong_name(files, tmp_path):
    for path, row in files.items():
        renamed = shutil.copyfile(path, tmp_path / ("a.m3u8" if is_video(path) else "a.mp4"))
        if path.name in REFUSED:
            with pytest.raises(MediaError) as refusal:
                read_recording(renamed)
            assert refusal.value.code == REFUSED[path.name]
            continue
        recording = read_recording(renamed)
        assert f"{recording.width}x{recording.height}" == WIDE_PIXELS.get(path.name, row["displayed WxH"])
        height, width = jpeg.decode(recording.views[0]).shape[:2]
        assert width / height == pytest.approx(recording.width / recording.height, rel=0.01), path.name
        assert Recording.from_bytes(recording.to_bytes()) == recording


def test_videos_have_all_their_frames_and_look_as_in_ffmpeg(files):
    videos = [path for path in files if is_video(path) and path.name not in REFUSED]
    assert len(videos) == 15
    for path in videos:
        frames = list(read_frames(path, 128))
        assert len(frames) == int(files[path]["frame count"]), path.name
        if "10le" in files[path]["container/codec/pixel format"]:  # Hable's curve is dimmer than ours.
            assert difference(frames[0], shown_by_ffmpeg(path, f"scale=256:256,{TONE_MAP}")) < 30, path.name
        else:
            assert difference(frames[0], shown_by_ffmpeg(path, "scale=256:256")) < 4, path.name


@pytest.mark.parametrize(
    "name", ["exif-orient6.jpg", "pixel7-progressive.jpg", "nintendo3ds-stereo.mpo", "webp-lossy-flower.webp"]
)
def test_photos_look_as_in_pillow(data, name):
    path = data / "media" / name
    assert not is_video(path)
    assert difference(read_photo(path, 200), np.array(ImageOps.exif_transpose(Image.open(path)))) < 4


def test_the_heic_arrow_points_up(data):
    ink = read_photo(data / "media/iphone8-heic-orient6-arrow.heic", 500)[..., 1] < 90
    rows = np.flatnonzero(ink.any(1))
    assert np.ptp(np.flatnonzero(ink[rows[0] + 8])) < 40 < np.ptp(np.flatnonzero(ink[rows[-1] - 30 :].any(0)))


def test_deep_grey_cmyk_and_transparency(data):
    gradient = read_photo(data / "media/png-grey16.png", 128)
    assert (gradient.min(), gradient.mean(), gradient.max()) == pytest.approx((0, 127, 255), abs=4)
    red, green, blue = read_photo(data / "media/cmyk.jpg", 100).reshape(-1, 3).T
    assert np.median(red) < 50 and red.max() > 200 and max(green.max(), blue.max()) < 100
    for name in ("png-palette-trns.png", "png-rgba-dice.png"):
        assert read_photo(data / "media" / name, 200)[-1, -1].tolist() == [255, 255, 255]


def test_a_video_that_opens_damaged_always_teaches_the_same(data):
    recordings = {read_recording(data / "videos/teach/box/0.mp4") for _ in range(3)}
    assert [len(recording.clips) for recording in recordings] == [3]


@pytest.mark.parametrize("name", ["panorama-no-end-marker.jpg", "pq-by-cicp.png"])
def test_an_awkward_file_shows_the_right_picture(data, name):
    right, read = (read_photo(data / "awkward" / one, 1000).astype(int) for one in ("right-picture.png", name))
    tints = [one / (one.sum(-1, keepdims=True) + 30) for one in (right, read)]  # HDR's white is mapped a little lower.
    assert np.abs(tints[0] - tints[1]).mean() < 0.015 and np.abs(right - read).mean() < 25


@pytest.mark.parametrize(("name", "cause"), [("preview-first.dng", "raw picture"), ("one-2GB-tile.tif", "megapixels")])
def test_a_tiff_that_is_not_what_it_seems_is_refused(data, name, cause):
    with pytest.raises(MediaError, match=cause):
        read_photo(data / "awkward" / name, 1000)

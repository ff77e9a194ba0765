import random
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.media.making import ffmpeg, film, numbered, saved, scene
from whatsit.model.errors import MediaError, TooLarge
from whatsit.model.media import limits
from whatsit.model.media.reading import read_frames, read_picture, read_recording


def refusal(path):
    with pytest.raises(MediaError) as caught:
        read_recording(path)
    return caught.value.code


def claiming(kind, width, height):
    """A small picture whose header gives another size."""
    content = bytearray(saved(scene(16, 16), kind))
    if kind == "JPEG":
        struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, height, width)
    else:
        struct.pack_into(">II", content, 16, width, height)
        struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    return bytes(content)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("kind", "side"), [("PNG", 11_000), ("PNG", 100_000), ("JPEG", 15_000), ("JPEG", 65_000)])
def test_a_pixel_bomb_is_refused_from_its_header(tmp_path, kind, side):
    (tmp_path / "a").write_bytes(claiming(kind, side, side))
    assert refusal(tmp_path / "a") == "too_many_pixels"


def test_a_stream_can_set_a_lower_limit():
    with pytest.raises(TooLarge, match="7000 x 7000"):
        read_picture(claiming("PNG", 7000, 7000), 224, limits.FRAME_PIXELS)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_video_with_huge_frames_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "FRAME_PIXELS", 320 * 200)
    assert refusal(film(tmp_path / name, [scene()] * 2, "-c:v libx264")) == "too_many_pixels"


def test_a_video_that_is_too_long_is_refused(tmp_path, monkeypatch):
    frames = [scene(16, 16)] * (limits.VIDEO_SECONDS + 5)
    assert refusal(film(tmp_path / "slow.mp4", frames, rate=1)) == "video_too_long"
    monkeypatch.setattr(limits, "VIDEO_FRAMES", 50)
    assert refusal(film(tmp_path / "fast.mp4", frames[:60])) == "video_too_long"


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    other = film(tmp_path / "other.ts", numbered(30))
    (tmp_path / "a.m3u8").write_text(playlist.format(other))
    assert refusal(tmp_path / "a.m3u8") == "unsupported_media"


@pytest.mark.parametrize("extension", ["m4a", "mp3", "wav", "flac", "ogg", "webm", "aac"])
def test_sound_alone_is_called_that(tmp_path, extension):
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.3", tmp_path / f"a.{extension}")
    assert refusal(tmp_path / f"a.{extension}") == "audio_only"


@pytest.mark.parametrize(
    "content", [b"", b"hello", b"PK\3\4" + bytes(99), b"%PDF-1.7", random.Random(0).randbytes(10**5)], ids=len
)
def test_other_bytes_are_unsupported(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    assert refusal(tmp_path / "a.mp4") == "unsupported_media"
    with pytest.raises(MediaError):
        read_picture(content, 224)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.mp4"])
def test_half_a_file_is_called_damaged(tmp_path, name):
    path = film(tmp_path / name, [scene()])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert refusal(path) == "damaged_media"


def test_a_broken_heic_is_not_learnt_in_part(tmp_path, data):
    whole = (data / "media/iphone8-heic-orient6-arrow.heic").read_bytes()
    for broken in (whole[: len(whole) // 2], whole[:8] + b"isom" + whole[12:]):
        (tmp_path / "a").write_bytes(broken)
        assert refusal(tmp_path / "a") == "damaged_media"


@pytest.mark.parametrize("side", [40, 320])
def test_a_jpeg_may_lack_its_end_marker_but_not_its_last_rows(side):
    whole = saved(scene(), "JPEG")
    assert np.array_equal(read_picture(whole[:-2], side), read_picture(whole, side))
    with pytest.raises(MediaError, match="cut short"):
        read_picture(whole[:-300], side)


def test_a_jpeg_of_endless_scans_is_refused():
    whole = saved(scene(), "JPEG", progressive=True)[:-2]
    with pytest.raises(TooLarge, match="scans"):
        read_picture(whole + whole[whole.rindex(b"\xff\xda") :] * 600 + b"\xff\xd9", 224)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_recording_is_refused(tmp_path, level):
    noise = np.random.default_rng(0).normal(level, 3, (8, 240, 320, 3)).clip(0, 255).astype(np.uint8)
    assert refusal(film(tmp_path / "a.mp4", noise)) == "blank_media"
    assert refusal(film(tmp_path / "a.png", noise[:1])) == "blank_media"


@pytest.mark.parametrize(("background", "thing"), [(2, 18), (235, 250), ((120, 128, 128), (140, 118, 128))])
def test_a_dark_or_plain_object_is_not_blank(tmp_path, background, thing):
    picture = np.full((240, 320, 3), background, np.uint8)
    picture[100:130, 100:140] = thing
    recording = read_recording(film(tmp_path / "a.mp4", [np.zeros_like(picture)] * 70 + [picture] * 30))
    assert 1 <= len(recording.views) <= 2  # The black sections give none.


@pytest.fixture(scope="module")
def good_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    videos = [film(folder / f"a.{kind}", numbered(12)) for kind in ("mp4", "mkv", "ts", "avi", "gif")]
    photos = [saved(scene(48, 48), kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF")]
    return folder / "changed", [path.read_bytes() for path in videos] + photos


@pytest.mark.filterwarnings("ignore")
@given(st.integers())
def test_damage_gives_a_result_or_a_media_error(good_files, seed):
    path, contents = good_files
    draw = random.Random(seed)
    for content in map(bytearray, contents):
        for _ in range(draw.choice([1, 4, 30])):
            content[draw.randrange(min(len(content), draw.choice([64, 10**6])))] = draw.randrange(256)
        path.write_bytes(content)
        with suppress(MediaError):
            assert read_recording(path).views
        with suppress(MediaError):
            assert all(frame.shape[2] == 3 for frame in read_frames(path, 32))

import struct

import cv2
import numpy as np
import pytest

from tests.media.making import difference, ffmpeg, film, number_on, numbered, scene, shown_by_ffmpeg
from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_frames, read_recording
from whatsit.model.media.video import Video

X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=error"
KINDS = {
    "phone.mp4": "-c:v libx264 -g 30",
    "one-key-frame.mov": "-c:v libx264 -g 999 -sc_threshold 0",
    "open-gop.mp4": "-c:v libx264 -x264-params open-gop=1:keyint=30:b-adapt=0:scenecut=0",
    "open-gop.mkv": f"{X265}:keyint=32",
    "temporal-layers.mp4": f"{X265}:keyint=60:temporal-layers=1",
    "fragmented.mp4": "-c:v libx264 -g 40 -movflags frag_keyframe+empty_moov",
    "late-start.ts": "-c:v libx264 -g 25 -output_ts_offset 50000",
    "interlaced.m2ts": "-c:v libx264 -g 25 -flags +ildct+ilme",
    "dvd.mpg": "-c:v mpeg2video -bf 2 -q:v 2",
    "xvid.avi": "-c:v mpeg4 -bf 2 -q:v 2",
    "h264.avi": "-c:v libx264 -g 30",
    "camera.avi": "-c:v mjpeg -pix_fmt yuvj422p -q:v 3",
    "browser.webm": "-c:v libvpx -b:v 500k -live 1",
    "hidden-frames.webm": "-c:v libvpx-vp9 -cpu-used 8 -g 60",
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8 -g 60",
    "windows.wmv": "-c:v wmv2 -q:v 2",
    "flash.flv": "-c:v libx264 -g 30",
    "theora.ogv": "-c:v libtheora -q:v 8",
    "prores.mov": "-c:v prores -pix_fmt yuv422p10le",
    "raw.h264": "-c:v libx264 -g 30",
    "animation.gif": "-pix_fmt rgb8",
}


def clip_numbers(recording):
    return [[number_on(jpeg.decode(frame)) for frame in clip] for clip in recording.clips]


def first_frame(path):
    return next(read_frames(path, 320))


@pytest.fixture(scope="module")
def frames():
    return numbered(300)


@pytest.mark.parametrize("name", KINDS)
def test_any_container_and_codec_gives_clips_and_views_all_along(tmp_path, frames, name):
    path = film(tmp_path / name, frames, KINDS[name])
    assert [number_on(frame) for frame in read_frames(path, 96)] == list(range(300))
    recording = read_recording(path)
    clips = clip_numbers(recording)
    assert len(clips) == 4
    for chunk, clip in enumerate(clips):
        if "h264" in name:  # With no timestamps, a frame from just after the clip can stand in for one of its own.
            assert clip == sorted(set(clip)) and clip[-1] - clip[0] < 12
        else:
            assert clip == [min(number, 299) for number in range(clip[0], clip[0] + 8)]
        assert 96 * chunk - 48 <= clip[0] < 96 * (chunk + 1) + 48
    sections = [number_on(jpeg.decode(view)) // 50 for view in recording.views]
    assert sorted(sections) == list(range(6)) and sections[0] in (2, 3)


@pytest.mark.parametrize("name", ["phone.mp4", "open-gop.mp4", "open-gop.mkv", "temporal-layers.mp4", "dvd.mpg"])
def test_shortcuts_change_no_pixel(tmp_path, frames, name):
    video = Video(film(tmp_path / name, frames, KINDS[name]))
    whole = [frame.picture(96, 64) for frame in video]
    for wanted in ({n} | {n + 121} for n in range(50, 70)):
        got = {number: frame.picture(96, 64) for number, frame in video.frames(wanted)}
        assert set(got) == wanted
        assert all(np.array_equal(picture, whole[number]) for number, picture in got.items())


def test_a_long_video_is_sampled_to_its_end(tmp_path):
    recording = read_recording(film(tmp_path / "long.mp4", numbered(3300), "-preset ultrafast -g 30"))
    starts = [clip[0] for clip in clip_numbers(recording)]
    assert starts == pytest.approx(range(150, 3300, 300), abs=180)


def test_what_an_edit_list_trims_off_is_not_learnt(tmp_path, frames):
    trimmed = tmp_path / "trimmed.mp4"
    ffmpeg("-ss", 5, "-i", film(tmp_path / "a.mp4", frames, KINDS["one-key-frame.mov"]), "-c", "copy", trimmed)
    assert [number_on(frame) for frame in read_frames(trimmed, 96)] == list(range(150, 300))
    recording = read_recording(trimmed)
    assert len(recording.clips) == 2
    assert min(np.min(clip_numbers(recording)), *(number_on(jpeg.decode(view)) for view in recording.views)) >= 150


def test_repeated_timestamps_lose_no_frame(tmp_path, frames):
    path = film(tmp_path / "a.webm", frames[:100], r"-c:v libvpx -b:v 500k -bsf:v setts=ts=floor(N/3)*100")
    assert [number_on(frame) for frame in read_frames(path, 96)] == list(range(100))


@pytest.mark.parametrize(("name", "options"), [("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.ts", "")])
def test_a_video_cut_short_teaches_what_it_has(tmp_path, frames, name, options):
    path = film(tmp_path / name, frames, f"-c:v libx264 -g 30 {options}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    clips = clip_numbers(read_recording(path))
    assert len(clips) == 2 and 96 <= clips[1][0] < 200


def test_false_key_frames_are_survived(tmp_path, frames):
    path = film(tmp_path / "a.mp4", frames, KINDS["one-key-frame.mov"])
    path.write_bytes(path.read_bytes().replace(b"stss", b"free"))  # With no such table, every frame is a key frame.
    assert [clip[0] for clip in clip_numbers(read_recording(path))][:3] == [48, 144, 192]


def test_key_frames_that_refresh_gradually_teach_no_garbage(tmp_path, frames):
    path = film(tmp_path / "a.mp4", frames, "-c:v libx264 -x264-params intra-refresh=1:keyint=30:scenecut=0")
    recording = read_recording(path)
    assert len(recording.clips) == 4
    for picture in map(jpeg.decode, recording.views + sum(recording.clips, ())):
        assert difference(picture, frames[number_on(picture)]) < 6


def test_a_view_is_the_sharpest_frame_at_hand(tmp_path, frames):
    shaky = [frame if number % 4 == 1 else cv2.blur(frame, (5, 5)) for number, frame in enumerate(frames[:8])]
    assert number_on(jpeg.decode(read_recording(film(tmp_path / "a.mp4", shaky, "-crf 5")).views[0])) == 5


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda picture: np.rot90(picture, -1)),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda picture: picture.transpose(1, 0, 2)),
        ((0, -1, -1, 0), lambda picture: np.rot90(picture, 2).transpose(1, 0, 2)),
    ],
)
def test_every_turn_and_mirror(tmp_path, matrix, shown):
    path = film(tmp_path / "a.mp4", [scene()] * 40, "-g 10")
    content = bytearray(path.read_bytes())
    a, b, c, d = (entry << 16 for entry in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    expected = np.ascontiguousarray(shown(scene()))
    recording = read_recording(path)
    assert (recording.height, recording.width) == expected.shape[:2]
    assert difference(shown_by_ffmpeg(path), expected) < 4
    assert all(difference(jpeg.decode(frame), expected) < 4 for frame in (*recording.views, *recording.clips[0]))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_wide_pixels_are_shown_wide(tmp_path, name):
    recording = read_recording(film(tmp_path / name, [scene(240, 180)] * 3, "-c:v libx264 -vf setsar=4/3"))
    assert (recording.width, recording.height) == (320, 180)
    assert jpeg.decode(recording.views[0]).shape == (180, 320, 3)


def test_a_title_that_is_not_utf_8_does_not_spoil_a_video(tmp_path):
    path = film(tmp_path / "a.mp4", [scene()] * 3, "-metadata title=CafeX -metadata:s:v handler_name=CafeX")
    assert path.read_bytes().count(b"CafeX") == 2
    path.write_bytes(path.read_bytes().replace(b"CafeX", b"Caf\xe9\xff"))
    assert difference(first_frame(path), scene()) < 8


def test_interlaced_motion_leaves_no_comb(tmp_path):
    woven = scene()
    woven[1::2] = np.roll(woven, 60, 1)[1::2]
    assert (
        difference(
            first_frame(film(tmp_path / "a.ts", [woven] * 3, "-c:v libx264 -crf 5 -flags +ildct -vf scale=interl=1")),
            scene(),
        )
        < 8
    )


def test_cover_art_is_not_the_video(tmp_path, frames):
    cover = film(tmp_path / "cover.jpg", [scene()], "-pix_fmt yuvj420p")
    both = "-map 0 -map 1 -c copy -disposition:0 attached_pic"
    ffmpeg("-i", cover, "-i", film(tmp_path / "a.mp4", frames[:2]), *both.split(), tmp_path / "b.mp4")
    assert read_recording(tmp_path / "b.mp4").width == 96


FROM_SRGB = "format=gbrp,zscale=tin=bt709:pin=bt709:rin=full:npl=203"


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ("-vf scale=out_color_matrix=bt709 -colorspace bt709", 2.5),
        ("-vf scale=out_color_matrix=bt601 -colorspace smpte170m", 2.5),
        ("-vf scale=out_range=full -pix_fmt yuvj420p", 2.5),
        ("-vf scale=out_range=full:out_color_matrix=bt709 -color_range pc -colorspace bt709 -c:v libvpx-vp9", 2.5),
        (f"-vf {FROM_SRGB}:p=smpte432:t=bt709:m=bt709:r=tv,format=yuv420p", 2.5),
        (f"-vf {FROM_SRGB}:p=bt2020:m=bt2020nc:t=bt709:r=tv,format=yuv420p", 2.5),
        (f"-vf {FROM_SRGB}:p=bt2020:m=bt2020nc:r=tv:t=smpte2084,format=yuv420p10 -pix_fmt yuv420p10", 3),
        (f"-vf {FROM_SRGB}:p=bt2020:m=bt2020nc:r=tv:t=arib-std-b67,format=yuv420p10 -pix_fmt yuv420p10", 7),
        ("-bsf:v h264_metadata=matrix_coefficients=3:colour_primaries=0:transfer_characteristics=3", 2.5),
        ("-bsf:v h264_metadata=matrix_coefficients=0", 2.5),
    ],
)
def test_colour_comes_back_as_it_went_in(tmp_path, options, tolerance):
    assert difference(first_frame(film(tmp_path / "a.mkv", [scene()] * 2, f"-crf 8 {options}")), scene()) < tolerance

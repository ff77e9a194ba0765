import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tests.media.making import difference, ffmpeg, film, saved, scene
from whatsit.model.media import colour, jpeg
from whatsit.model.media.reading import read_picture, read_recording


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_in_every_format(tmp_path, kind, orientation):
    image = Image.fromarray(scene(80, 60))
    image.getexif()[0x0112] = orientation
    (tmp_path / "a").write_bytes(saved(scene(80, 60), kind, exif=image.getexif().tobytes()))
    expected = ImageOps.exif_transpose(image)
    recording = read_recording(tmp_path / "a")
    assert (recording.width, recording.height) == expected.size
    assert difference(jpeg.decode(recording.views[0]), np.array(expected)) < 4
    assert [len(clip) for clip in recording.clips] == [1]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("BMP", "RGB"), ("GIF", "P"), ("PNG", "LA"), ("PNG", "1"), ("JPEG", "L"), ("JPEG", "CMYK"), ("TIFF", "CMYK")],
)
def test_other_modes(kind, mode):
    image = Image.fromarray(scene()).convert(mode)
    assert difference(read_picture(saved(image, kind), 320), np.array(image.convert("RGB"))) < 2


@pytest.mark.parametrize("name", ["gray16be.png", "gray16le.tiff", "rgb48be.png", "rgb48le.tiff", "ya16be.png"])
def test_sixteen_bits_keep_their_shades(tmp_path, name):
    grey = scene()[..., :1].repeat(3, 2)
    path = film(tmp_path / name, [grey], f"-pix_fmt {name.split('.')[0]}")
    assert difference(read_picture(path.read_bytes(), 320), grey) < 2


@given(st.integers(1, 2500), st.integers(1, 400), st.integers(16, 700), st.sampled_from(["JPEG", "BMP"]))
def test_a_picture_comes_back_at_one_to_two_times_the_side(width, height, side, kind):
    picture = read_picture(saved(Image.new("RGB", (width, height)), kind), side)
    assert min(side, max(width, height)) <= max(picture.shape[:2]) <= min(2 * side, max(width, height))
    assert picture.dtype == np.uint8 and picture.flags.c_contiguous and picture.flags.writeable


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_display_p3_is_converted(data, kind):
    profile = Image.open(data / "media/iphone8-heic-orient6-arrow.heic").info["icc_profile"]
    srgb_red_in_p3 = np.full((16, 16, 3), (234, 51, 35), np.uint8)
    red, green, blue = read_picture(saved(srgb_red_in_p3, kind, icc_profile=profile, quality=100), 16)[8, 8]
    assert red > 250 and green < 16 and blue < 12


def test_an_hdr_avif_is_tone_mapped(tmp_path):
    source = film(tmp_path / "a.png", [scene()], "-pix_fmt rgb24")
    to_pq = "format=gbrp,zscale=tin=bt709:pin=bt709:npl=203:p=bt2020:m=bt2020nc:t=smpte2084:r=tv,format=yuv420p10"
    tags = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc -crf 8 -cpu-used 8"
    ffmpeg("-i", source, "-vf", to_pq, *tags.split(), tmp_path / "a.avif")
    assert difference(read_picture((tmp_path / "a.avif").read_bytes(), 320), scene()) < 4


@pytest.mark.parametrize(("transfer", "reference_white"), [(colour.HLG, 0.75), (colour.PQ, 0.58)])
def test_hdr_white_is_light_and_highlights_stay_apart(transfer, reference_white):
    signal = (np.array([[0, reference_white, reference_white + 0.1, 1]]) * 65535).astype(np.uint16)
    black, white, brighter, peak = colour.to_srgb(signal[..., None].repeat(3, 2), colour.BT2020, transfer)[0, :, 1]
    assert black == 0 and 220 < white < brighter < peak


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_metadata_does_not_spoil_a_good_picture():
    exif = b"Exif\0\0II*\0" + struct.pack("<I", 2**31)
    assert difference(read_picture(saved(scene(), "JPEG", exif=exif, icc_profile=b"junk" * 99), 320), scene()) < 2


def test_no_metadata_is_kept(tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "12 Secret Street"
    (tmp_path / "a.jpg").write_bytes(saved(scene(), "JPEG", exif=exif, comment="Secret", xmp=b"<Secret/>"))
    video = film(tmp_path / "a.mp4", [scene()] * 2, "-metadata title=Secret")
    for path in (tmp_path / "a.jpg", video):
        assert b"Secret" in path.read_bytes()
        assert b"Secret" not in read_recording(path).to_bytes()

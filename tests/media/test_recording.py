from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.media.making import number_on, numbered, saved, scene
from whatsit.model.errors import MediaError
from whatsit.model.media import jpeg
from whatsit.model.media.limits import RECORDING_BYTES
from whatsit.model.media.recording import Recording
from whatsit.model.media.sampler import uniform_clips


class Counted(list):
    reads = 0

    def __getitem__(self, index):
        self.reads += 1
        return super().__getitem__(index)


@pytest.fixture(scope="module")
def recording():
    return Recording.from_frames(numbered(100))


def test_frames_are_sampled_by_the_seed_and_read_sparingly():
    frames = Counted(numbered(600))
    clips = Recording.from_frames(frames, seed=5).clips
    assert [[number_on(jpeg.decode(frame)) for frame in clip] for clip in clips] == uniform_clips(600, seed=5)
    assert frames.reads < 70


def test_another_sampler_can_choose_the_clips():
    clips = Recording.from_frames(numbered(50), 7, lambda count, seed: [[seed], [count - 1]]).clips
    assert [[number_on(jpeg.decode(frame)) for frame in clip] for clip in clips] == [[7], [49]]


@pytest.mark.parametrize("count", range(1, 14))
def test_the_shortest_videos_survive_the_round_trip(count):
    recording = Recording.from_frames(numbered(count))
    assert Recording.from_bytes(recording.to_bytes()) == recording


@pytest.mark.parametrize(("count", "side", "view_side"), [(1, 2400, 1920), (1000, 2100, 960)])
def test_even_noise_fits_the_size_limit(count, side, view_side):
    noise = np.random.default_rng(0).integers(0, 2, (side // 3, side // 3, 3), np.uint8) * 255
    recording = Recording.from_frames([noise.repeat(3, 0).repeat(3, 1)] * count)
    assert len(recording.to_bytes()) <= RECORDING_BYTES
    assert jpeg.decode(recording.views[0]).shape == (view_side, view_side, 3)


@given(st.data())
def test_bytes_cut_short_or_with_a_changed_length_are_refused(recording, data):
    content = bytearray(recording.to_bytes())
    with pytest.raises(MediaError):
        Recording.from_bytes(bytes(content[: data.draw(st.integers(0, len(content) - 1))]))
    content[data.draw(st.integers(14, 100))] ^= data.draw(st.integers(1, 255))
    with pytest.raises(MediaError):
        Recording.from_bytes(bytes(content))


@pytest.mark.parametrize(
    "view",
    [b"", saved(scene(), "PNG"), saved(scene(2000, 8), "JPEG"), saved(scene(), "JPEG", comment="home")],
    ids=["empty", "png", "large", "metadata"],
)
def test_frames_that_we_would_not_write_are_refused(recording, view):
    with pytest.raises(MediaError):
        Recording.from_bytes(replace(recording, views=(view,)).to_bytes())


def test_a_later_format_says_to_update(recording):
    with pytest.raises(MediaError, match="Update"):
        Recording.from_bytes(b"WREC\3\0" + recording.to_bytes()[6:])

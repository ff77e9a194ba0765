from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.media.sampler import start_at_key_frames, uniform_clips

seeds = st.integers(0, 1000)


@pytest.mark.parametrize(
    ("frames", "clips"),
    [(0, 0), (1, 1), (96, 1), (97, 2), (300, 4), (600, 7), (960, 10), (961, 11), (1000, 11), (1001, 11), (10**5, 11)],
)
def test_counts_are_the_papers(frames, clips):
    assert len(uniform_clips(frames, seed=0)) == clips


@given(st.integers(1, 1000), seeds)
def test_each_chunk_of_96_frames_gives_one_of_its_candidates(frames, seed):
    for chunk, clip in enumerate(uniform_clips(frames, seed)):
        assert clip[0] // 96 == chunk
        assert clip[0] % 8 == 0
        assert clip == [min(frame, frames - 1) for frame in range(clip[0], clip[0] + 8)]


@given(st.integers(1001, 120_000), seeds)
def test_a_long_video_has_a_clip_in_each_eleventh(frames, seed):
    for part, clip in enumerate(uniform_clips(frames, seed)):
        assert frames * part / 11 - 8 <= clip[0] < frames * (part + 1) / 11


def test_a_short_last_clip_repeats_its_last_frame():
    assert uniform_clips(3, seed=0) == [[0, 1, 2, 2, 2, 2, 2, 2]]
    assert uniform_clips(97, seed=0)[1] == [96] * 8


def test_the_seed_decides_the_draw():
    assert uniform_clips(600, seed=1) == uniform_clips(600, seed=1)
    assert {uniform_clips(96, seed)[0][0] for seed in range(200)} == set(range(0, 96, 8))


def test_clips_slide_to_the_nearest_key_frame_but_the_first():
    clips = [list(range(start, start + 8)) for start in (8, 144, 256)]
    assert [clip[0] for clip in start_at_key_frames(clips, range(0, 300, 30), 300)] == [30, 150, 270]
    assert [clip[0] for clip in start_at_key_frames(clips, [0, 250], 300)] == [8, 144, 250]


@given(st.integers(1, 5000), st.integers(1, 300), seeds)
def test_sliding_keeps_clips_apart_and_near_their_draw(frames, interval, seed):
    drawn = uniform_clips(frames, seed)
    moved = start_at_key_frames(drawn, range(0, frames, interval), frames)
    assert all(0 <= frame < frames for frame in chain(*moved))
    assert all(earlier[-1] < later[0] for earlier, later in pairwise(moved))
    assert all(abs(a[0] - b[0]) <= max(48, frames / 22) for a, b in zip(drawn, moved, strict=True))

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.checkpoint import Description
from whatsit.training.clips.episodes import ClipEpisodes
from whatsit.training.clips.settings import Sampling
from whatsit.training.data.catalogue import Thing, User, Video
from whatsit.training.data.samplers import sample_clips
from whatsit.training.data.transforms import augment, build_transform
from whatsit.training.evaluation.runner import windows
from whatsit.training.evaluation.tasks import Teaching, make_task
from whatsit.training.recipe import read_table

counts = st.lists(st.tuples(st.integers(1, 7), st.integers(0, 4)), min_size=1, max_size=20)
kinds = st.sampled_from(["clean", "clutter"])
seeds = st.integers(0, 2**32)


def video(name, frames=40, absent=0):
    made = Video.unlabelled(name, Path(name), np.arange(frames) + 1)
    made.present[:absent] = False
    return made


def videos(name, count):
    return tuple(video(f"{name} {number}") for number in range(count))


def user_with(counts, name="user"):
    things = [
        Thing(str(n), videos(f"{name} clean {n}", clean), videos(f"{name} clutter {n}", clutter))
        for n, (clean, clutter) in enumerate(counts)
    ]
    return User(name, tuple(things))


@given(counts, kinds, seeds)
def test_an_episodes_support_and_query_never_share_a_video(counts, kind, seed):
    user = user_with([(2, 0), *counts])
    support, query = ClipEpisodes([user], Sampling(support=kind), Description()).plan(0, seed)
    assert query
    assert not {clip.video.name for clip in support} & {clip.video.name for clip in query}
    labels = {clip.label for clip in support}
    assert labels == set(range(len(labels))) >= {clip.label for clip in query}
    assert 2 <= len(labels) <= 15


@given(counts, kinds, seeds)
def test_a_tasks_support_and_query_never_share_a_video(counts, kind, seed):
    task = make_task(user_with(counts), 0, "2022", Teaching(support=kind), seed)
    teachers = {one.name for videos in task.support for one in videos}
    assert all(task.support)
    assert not teachers & {query.video.name for query in task.queries}
    assert len(task.taught_from_clean) == sum(kind == "clutter" and clutter < 2 for _, clutter in counts)
    if kind == "clean":
        assert all("clean" in name for name in teachers)


def test_users_get_equal_turns():
    episodes = ClipEpisodes([user_with([(1, 1)] * 2, name) for name in "xyz"], Sampling(), Description())
    assert set(Counter(episodes.plan(number, 0)[0][0].video.name[0] for number in range(30)).values()) == {10}


@given(st.integers(1, 1000), st.integers(1, 8), seeds)
def test_random_clips_are_one_to_ten_and_do_not_overlap(frames, length, seed):
    clips = sample_clips("random", frames, seed, length)
    assert 1 <= len(clips) == len({clip[0] for clip in clips}) <= 10
    for clip in clips:
        assert clip[0] % length == 0
        assert clip == [min(clip[0] + step, frames - 1) for step in range(length)]


def test_the_other_samplers_counts():
    assert [len(sample_clips("uniform", frames, 0, 8)) for frames in (96, 97, 300, 1000)] == [1, 2, 4, 11]
    assert sample_clips("spaced", 61, 0, 1) == [[0], [30], [60]]


def test_the_2022_protocol_scores_the_first_thousand_frames_or_one_in_ten():
    user = User("u", (Thing("cup", (video("a", 1200),), (video("b", 1200, absent=30),)),))
    task = make_task(user, 0, "2022", Teaching(), 0)
    assert (len(task.support[0][0]), len(task.queries[0].scored)) == (1000, 1000)
    task = make_task(user, 0, "2022", Teaching(subsample=10), 0)
    assert task.queries[0].video.numbers.tolist() == task.support[0][0].numbers.tolist() == list(range(1, 1000, 10))


def test_the_2023_protocol_draws_200_present_frames_afresh_and_skips_short_videos():
    clutter = video("long", 600, absent=100), video("enough", 60, absent=10), video("short", 60, absent=11)
    user = User("u", (Thing("gone", (video("a"),), (video("b", 49),)), Thing("cup", (video("c"),), clutter)))
    first, second, again = (make_task(user, number, "2023", Teaching(), 0) for number in (0, 1, 0))
    assert first.names == ("cup",)
    assert [(q.video.name, q.label, len(set(q.scored))) for q in first.queries] == [("long", 0, 200), ("enough", 0, 50)]
    assert first.queries[0].scored.min() >= 100
    assert again.queries[0].scored.tolist() == first.queries[0].scored.tolist() != second.queries[0].scored.tolist()
    assert again.seed == first.seed != second.seed


def test_only_a_scored_frames_window_is_looked_at():
    assert [run.tolist() for run in windows(np.array([1, 3, 9]), 3)] == [[0, 1, 2, 3], [7, 8, 9]]


@pytest.mark.parametrize("seed", range(6))
def test_augmentation_is_one_draw_for_a_set_and_boxes_follow_it(seed):
    transform = build_transform(read_table("paper")["sampling"]["augment"])
    frames = torch.zeros(3, 64, 64, 3, dtype=torch.uint8)
    frames[:, 16:32, 24:48] = 255
    boxes = torch.tensor([[24 / 64, 16 / 64, 24 / 64, 16 / 64]] * 2 + [[torch.nan] * 4])
    before = torch.get_rng_state()
    changed, moved = augment(transform, seed, frames, boxes)
    assert torch.equal(torch.get_rng_state(), before)
    assert not torch.equal(changed, frames)
    assert torch.equal(augment(transform, seed, frames[2:], boxes[2:])[0][0], changed[0])
    rows, columns = np.nonzero(changed[0, ..., 0].numpy())
    seen = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
    assert (64 * moved[0]).tolist() == pytest.approx(seen, abs=2.5)
    assert moved[2].isnan().all()

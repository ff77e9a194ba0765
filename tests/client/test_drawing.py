"""What `--draw` writes."""

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.service.client import Box, Candidate
from whatsit.service.commands.drawing import MARK, POSSIBLE_MARK, annotate, families_for, label
from whatsit.service.commands.footage import VideoWriter, from_file

GREY = np.full((300, 400, 3), 128, np.uint8)


def seen(name, box):
    return Candidate(id="id", name=name, confidence=0.9, present=True, box=box)


def test_the_outline_is_where_the_box_is():
    drawn = annotate(GREY, [seen("keys", Box(0.25, 0.5, 0.5, 0.3))])
    rows, columns = np.nonzero((drawn[150:] == MARK).all(2))
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (100, 300, 0, 90)
    assert (drawn[160:230, 110:290] == 128).all() and (GREY == 128).all()


def test_a_possible_thing_is_not_drawn_like_a_present_one():
    guess = Candidate(id="id", name="keys", confidence=0.3, present=False, box=None, possible=True, hint="turn_it")
    drawn = annotate(GREY, [guess])
    assert (drawn == POSSIBLE_MARK).all(2).any() and not (drawn == MARK).all(2).any()


@pytest.mark.parametrize(("one", "other"), [("ключ", "мячи"), ("κλειδί", "κούπες"), ("כוס", "ספר"), ("كوب", "قلم")])
def test_other_scripts_are_drawn_as_letters(one, other):
    assert families_for(one) == ["DejaVu Sans"]
    assert label(one, 20).tobytes() != label(other, 20).tobytes()


def test_arabic_letters_are_joined():
    assert label("ببببب", 40).width < 0.7 * label("\u200c".join("ببببب"), 40).width


def test_a_missing_letter_comes_from_another_font():
    first, second = families_for("a\N{MATHEMATICAL BOLD SCRIPT CAPITAL A}")
    assert first == "DejaVu Sans" and not second.startswith("Last Resort")


@pytest.mark.filterwarnings("error")
@given(st.text(st.characters(exclude_categories=["C", "Zl", "Zp"]) | st.sampled_from("$\\^_{"), max_size=20))
def test_any_name_can_be_drawn_in_a_corner(name):
    drawn = annotate(GREY, [seen(name, Box(0.95, 0, 0.05, 0.05)), seen(name, None)])
    assert drawn.shape == GREY.shape and tuple(drawn[0, 0]) == MARK


@pytest.mark.parametrize("name", ["a.mp4", "12:30.MOV", "a.mkv", "a.avi", "a.webm"])
def test_a_video_of_odd_and_changing_size_is_written(tmp_path, name):
    writer = VideoWriter(tmp_path / name, 29.97)
    for number in range(6):
        writer.write(GREY[: 101 + number, :151].copy(), number / 29.97)
    writer.close()
    with av.open(tmp_path / name) as video:
        assert [(frame.width, frame.height) for frame in video.decode(video=0)] == [(150, 100)] * 6


@pytest.mark.parametrize("name", ["chrome-mediarecorder-vp9-noduration.webm", "h264-first-pts-10s.mp4", "animated.gif"])
def test_a_drawn_video_lasts_as_long_as_its_source(data, name):
    with av.open(data / "media" / name) as video:
        times = [frame.time for frame in video.decode(video=0)]
    footage = from_file(data / "media" / name)
    assert (footage.count - 1) / footage.rate == pytest.approx(times[-1] - times[0], rel=0.02)

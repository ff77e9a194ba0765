"""Drawn packs, through the shipped model."""

import cv2
import numpy as np
import pytest
import zxingcpp
from zxingcpp import BarcodeFormat

from benchmarks.recognition.medicines import twins
from tests.packs import SERIF, examples, pack, photo, tin
from whatsit.model.box import WHOLE
from whatsit.model.example import Example
from whatsit.model.media.recording import Recording
from whatsit.model.text.barcodes import read_codes
from whatsit.model.text.ocr import Ocr

ONE, FIVE = pack("Warfarin", "1 mg tablets"), pack("Warfarin", "5 mg tablets")


@pytest.fixture(scope="module")
def learnt(default):
    return {"one": default.learn(examples(ONE)), "five": default.learn(examples(FIVE))}


@pytest.fixture(scope="module")
def one(default, learnt):
    return default.remember({"one": learnt["one"].features})


@pytest.fixture(scope="module")
def both(default, learnt):
    return default.remember({name: own.features for name, own in learnt.items()})


def said(answer):
    return {c.id: "present" if c.present else c.hint for c in answer.candidates if c.present or c.possible}


def test_teaching_reads_the_object_and_not_what_is_around_it(default):
    ground = np.full((720, 960, 3), 110, np.uint8)
    ground[:70, :400] = pack("", "", maker="Daily Chronicle")[20:90, :400, :3]
    taught = default.learn(examples(pack("Warfarin", "1 mg tablets", stamp="EXP 03/2027"), ground=ground))
    assert taught.text[0] == "Warfarin" and set(taught.text[1:]) == {"1 mg tablets", "Hollin"}


@pytest.mark.parametrize("turn", [0.2, np.pi / 2, np.pi])
def test_a_medicine_is_named_at_any_angle_and_its_untaught_twins_are_not(default, one, turn):
    answer = default.recognize(one, photo(ONE, turn=turn)[0])
    assert said(answer) == {"one": "present"} and answer.best.text[0] == "Warfarin"
    for twin in (FIVE, pack("Ramipril", "1 mg tablets"), pack("Warfarin", "10 mg tablets")):
        assert said(default.recognize(one, photo(twin, turn=turn)[0])) == {}


@pytest.mark.parametrize(
    ("face", "glare"),
    [
        (pack("Warfarin", "1 mg tablets", stamp="LOT B2291  EXP 11/2028"), None),
        (pack("Warfarin", "1 mg tablets", price="£3.49"), None),
        (pack("Warfarln", "1 mg tablets"), None),
        (ONE, (0.3, 0.3)),
    ],
    ids=["date", "price", "slip", "glare"],
)
def test_what_differs_between_two_packs_of_it_does_not_lose_it(default, one, face, glare):
    assert said(default.recognize(one, photo(face, glare=glare)[0])) == {"one": "present"}


@pytest.mark.parametrize("design", [107, 131])
def test_a_small_word_under_the_name_is_not_overlooked(default, design):
    own, twin = (medicine.face() for medicine in twins(design))
    upright = min(1, 0.75 * own.shape[1] / own.shape[0])
    lessons = [Example(Recording.from_frames([photo(own, span=0.65 * upright, seed=seed)[0]])) for seed in (1, 2)]
    memory = default.remember({"it": default.learn(lessons).features})
    mine, other = (
        said(default.recognize(memory, photo(face, span=0.5 * upright, turn=0.5)[0])) for face in (own, twin)
    )
    assert mine == {"it": "present"} and other.get("it") != "present"


def test_a_neighbours_print_is_not_taken_for_its_own(default, one):
    neighbour = pack("Ramipril", "5 mg tablets", maker="Calloway", ink=(20, 110, 40))
    gap = np.zeros((40, *ONE.shape[1:]), np.uint8)
    answer = default.recognize(one, photo(np.vstack([neighbour[:380], gap, ONE]), span=0.45)[0])
    assert said(answer) == {"one": "present"} and set(answer.best.text) <= {"Warfarin", "1 mg tablets", "Hollin"}


def test_a_line_that_was_cut_short_is_read_again_and_a_good_one_is_kept(default):
    ocr, picture = default.pipeline.networks.ocr, photo(ONE)[0]
    lines = ocr.read(picture, ocr.detect(picture))
    whole = next(line for line in lines if line.text == "Warfarin")
    part = ocr.recognise(picture, whole.strip.part(0, 0.55))
    assert [line.text for line in ocr.read_again(picture, whole.strip, [part])] == ["Warfarin"]
    assert ocr.read_again(picture, part.strip, lines) == lines


def test_two_of_ones_own_are_both_possible_until_they_are_read(default, both):
    assert said(default.recognize(both, photo(FIVE)[0])) == {"five": "present"}
    assert said(default.recognize(both, photo(pack("Warfarin", ""))[0])) == {"one": "show_label", "five": "show_label"}
    assert both.text_apart["one"] == (("1 mg tablets",), ("5 mg tablets",))


def test_curved_tins_in_another_font_and_language(default):
    style = {"font": SERIF, "centred": True, "ink": (150, 30, 20)}
    plain, spinach = (pack("Garbanzos", words, **style) for words in ("al natural", "con acelgas"))
    memory = default.remember({"plain": default.learn(examples(tin(plain, -0.2), tin(plain, 0.2))).features})
    assert said(default.recognize(memory, photo(tin(plain), span=0.35)[0])) == {"plain": "present"}
    assert said(default.recognize(memory, photo(tin(spinach), span=0.35)[0])) == {}


def test_a_script_that_cannot_be_read_is_never_present_and_teaching_says_so(default):
    face = pack("Варфарин", "1 мг таблетки", maker="Канон")
    taught = default.learn(examples(face))
    assert "unreadable_label" in [advice.code for advice in taught.advice] and not taught.enough
    assert said(default.recognize(default.remember({"it": taught.features}), photo(face)[0])) == {"it": "show_label"}


def test_another_barcode_rules_it_out(default):
    own, other = (pack("Warfarin", "tablets", code=code) for code in ("5012345678900", "5012345678917"))
    memory = default.remember({"it": default.learn(examples(own, size=(1600, 1200))).features})
    assert said(default.recognize(memory, photo(own, span=0.7)[0])) == {"it": "present"}
    assert said(default.recognize(memory, photo(other, span=0.7)[0])) == {}


@pytest.mark.parametrize(
    ("content", "kind", "options", "expected"),
    [
        ("036000291452", BarcodeFormat.UPCA, {}, ["00036000291452"]),
        ("(01)05012345678900(17)270101(10)AB1", BarcodeFormat.DataMatrix, {"gs1": True}, ["05012345678900"]),
        ("2012345001992", BarcodeFormat.EAN13, {}, []),
        ("BATCH-4471", BarcodeFormat.Code128, {}, []),
    ],
)
def test_only_the_part_of_a_barcode_that_names_the_product_is_kept(content, kind, options, expected):
    bars = np.array(zxingcpp.create_barcode(content, kind, **options).to_image(scale=4))
    assert [
        code.value for code in read_codes(np.dstack([np.pad(bars, 40, constant_values=255)] * 3), WHOLE)
    ] == expected


def test_a_small_pack_in_a_4k_video_is_read(default):
    frames = [photo(ONE, span=0.17, seed=n, size=(3840, 2160))[0] for n in range(2)]
    assert "1 mg tablets" in default.learn([Example(Recording.from_frames([*frames, *frames]))]).text


def approach(face, spans):
    """A smooth zoom on one picture."""
    picture = photo(face, span=0.3, size=(1920, 1440))[0]
    for span in spans:
        zoom = span / 0.6
        shift = np.array([[zoom, 0, 480 - 960 * zoom], [0, zoom, 360 - 720 * zoom]])
        yield cv2.warpAffine(cv2.GaussianBlur(picture, (0, 0), 0.6 / zoom), shift, (960, 720), borderMode=1)


def test_a_stream_leads_to_a_pack_and_names_it_only_once_it_is_read(default, both):
    watcher = default.watch()
    heard = [said(watcher.see(both, frame)) for frame in approach(FIVE, np.geomspace(0.08, 0.5, 60))]
    assert {"one": "move_closer", "five": "move_closer"} in heard
    assert all(answer.get("one") != "present" for answer in heard)
    assert heard[-10:] == [{"five": "present"}] * 10


def test_a_twin_that_takes_its_place_in_a_stream_loses_its_name(default, one):
    watcher, (own, twin) = default.watch(), (photo(face)[0] for face in (ONE, FIVE))
    assert [said(watcher.see(one, own)) for _ in range(20)][-1] == {"one": "present"}
    bound = 2 * default.pipeline.tuning.stream.delay + default.pipeline.tuning.tracking.rest
    assert [said(watcher.see(one, twin)) for _ in range(bound + 10)][bound:] == [{}] * 10


def test_things_with_no_print_are_not_read(default, monkeypatch):
    blank = pack("", "", maker="")
    taught = default.learn(examples(blank))
    monkeypatch.setattr(Ocr, "detect", None)
    answer = default.recognize(default.remember({"it": taught.features}), photo(blank)[0])
    assert (taught.text, answer.best.text) == ((), ())


@pytest.mark.parametrize("turn", [0, np.pi])
def test_any_label_is_read_from_the_top(baseline, turn):
    reading = baseline.read(photo(pack("Żelazo", "0,25 mg", code="5012345678900"), span=0.8, turn=turn)[0])
    assert reading.text[:3] == ("Hollin", "Żelazo", "0,25 mg") and reading.codes == ("05012345678900",)

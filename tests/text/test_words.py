"""From lines to words, and comparing words with a label. No network is run."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.text.compare import compare
from whatsit.model.text.label import Face, Label
from whatsit.model.text.line import Code, Line, Strip, without_overlaps
from whatsit.model.text.words import is_slip, words_of
from whatsit.model.tuning import Reading


def line(text, row=0, size=20.0, left=0.0, chance=0.99):
    """Set in a font whose letters are all `size` wide."""
    length = size * len(text)
    places = [(n + 0.5) / len(text) for n in range(len(text))]
    return Line(text, Strip(complex(left + length / 2, 60 * row), length + 0j, 2 * size), [chance] * len(text), places)


def lines(name="Warfarin", dose="1 mg tablets", *others):
    return [line("Northfield", 0, 14), line(name, 1), line(dose, 2, 14), *others]


def label(*faces, plain=True, codes=()):
    return Label([Face(own, Strip(150 + 120j, 400 + 0j, 330), plain) for own in faces], codes, Reading())


def verdict(taught, seen, codes=(), rivals=()):
    agreement = compare(taught, words_of(seen), codes, rivals, {})
    return "confirmed" if agreement.confirmed else "ruled out" if agreement.contradicted else "unsettled"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Lévothyroxine 25µg", "levothyroxine 25 μg"),
        ("0,25 mg", "0.25 mg"),
        ("1.25 mg/5 ml", "1.25 mg 5 ml"),
        ("Co-codamol 30/500", "co codamol 30 500"),
        ("Amlodipine 10/20 mg", "amlodipine 10 20 mg"),
        ("5O0 mg", "500 mg"),
        ("VitaminD3 10000 IU", "vitamin d 3 10000 iu"),
        ("Lotion for lots of skin", "lotion for lots of skin"),
        ("Hydrocortisone 0.05%", "hydrocortisone 0.05"),
        ("Warfarin 1 mg £3.49", "warfarin 1 mg"),
        ("Warfarin 1 mg EXP 03/2027", "warfarin 1 mg"),
        *((text, "") for text in ("LOT A4471", "Best before: 12.03.2028", "2027-01-04", "MAR 2028", "AB123456")),
        *((text, "") for text in ("28 06 27", "13 09 2028", "28 0627", "28:0627", "28.0627", "13:09")),
        ("Adrenaline 1:1000", "adrenaline 1 1000"),
        ("Feed 20:20:20", "feed 20 20 20"),
        *((text, "") for text in ("1,99 €", "$4", "99p", "29:-", "3.49", "SALE")),
    ],
)
def test_a_dose_is_kept_and_what_passes_is_not(text, words):
    assert " ".join(word.text for word in words_of([line(text)])) == words


@given(st.text(min_size=1, max_size=40))
def test_any_text_gives_words_and_agrees_with_itself(text):
    taught = Label.from_array(label([line(text)]).to_array(), Reading())
    assert all(word.text and abs(word.strip.along) > 0 for word in taught.front.words)
    assert verdict(taught, [line(text)]) != "ruled out"


def test_only_a_letter_of_a_longer_word_can_slip():
    assert is_slip("warfarin", "warfarln") and is_slip("warfarin", "warfrin")
    assert not any(is_slip(*pair) for pair in [("1000", "1500"), ("mg", "ml"), ("感冒清热颗粒", "感冒退热颗粒")])


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        (lines(), "confirmed"),
        (lines("Warfarln"), "confirmed"),
        (lines("War arin"), "confirmed"),
        (lines("Wa  arin"), "unsettled"),
        (lines("WARFARIN", "1mg tablets"), "confirmed"),
        (lines("Warfarin", "l mg tablets"), "confirmed"),
        (lines("Warfarin", "1 mg tablets", line("EXP 11/2028", 3), line("£2.50", 4, 30)), "confirmed"),
        (lines("Warfarin", "1 mg tablets", line("Cornflakes", 1, 30, left=500)), "confirmed"),
        (lines("Warfarin", "5 mg tablets"), "ruled out"),
        (lines("Warfarin", "10 mg tablets"), "ruled out"),
        (lines("Warfarin", "1 ml tablets"), "ruled out"),
        (lines("Warfarin", "5 mg tablets", line("1 a day", 4, 10)), "ruled out"),
        (lines("Ramipril"), "ruled out"),
        (lines("Warfarin Forte"), "ruled out"),
        ([line("Calloway", 0, 14), line("Metformin", 1)], "ruled out"),
        (lines()[:2], "unsettled"),
        (lines("Warf"), "unsettled"),
        ([*lines()[:2], line("5 mg tablets", 2, 14, chance=0.6)], "unsettled"),
        ([], "unsettled"),
    ],
)
def test_what_confirms_a_medicine_and_what_rules_it_out(seen, expected):
    assert verdict(label(lines()), seen) == expected


@given(st.floats(0, 2 * np.pi), st.floats(0.4, 3), st.sampled_from(["1", "5"]))
def test_the_angle_and_the_distance_change_nothing(angle, scale, dose):
    turn = complex(scale * np.exp(1j * angle))
    strips = [(one, one.strip) for one in lines(dose=f"{dose} mg tablets")]
    seen = [
        Line(o.text, Strip(s.centre * turn, s.along * turn, s.height * scale), o.chances, o.places) for o, s in strips
    ]
    assert verdict(label(lines()), seen) == {"1": "confirmed", "5": "ruled out"}[dose]


TWINS = [
    ("Omeprazole", "Omeprazole Pro"),
    ("Formoterol", "Formoterol Forte"),
    ("Fosamax", "Fosamax Max"),
    ("Creon 10000", "Creon 25000"),
    ("Heparin 12500", "Heparin 25000"),
    ("Xanax 0.25", "Xanax 0.50"),
    ("Bisoprolol 1,25", "Bisoprolol 3,75"),
    ("1.10 micrograms", "1.40 micrograms"),
    ("Vitamin D3 2000", "Vitamin D3 1000"),
    ("5 mg", ".5 mg"),
    ("Coveram 5/10", "Coveram 10/5"),
    ("5/1.25/10", "10/1.25/5"),
    ("5 mg/5 mg", "5 mg/5 ml"),
    ("SPF 50", "SPF 50+"),
    ("Factor VII", "Factor VIII"),
    ("Humulin N", "Humulin R"),
    ("Prednisone", "Prednisolone"),
    ("Metformin", "Metformin SR"),
]


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("twins", TWINS, ids=str)
def test_twins_confirm_themselves_and_never_each_other(twins, centred):
    faces = [
        [lines()[0], line(text, 1, left=centred * (100 - 10 * len(text))), line("tablets", 2, 14)] for text in twins
    ]
    confirmed = [[verdict(label(taught), seen) == "confirmed" for seen in faces] for taught in faces]
    assert confirmed == [[True, False], [False, True]]


def branded(*more):
    """As many real packs are, with a name that dwarfs the rest."""
    return [line("Aferin", 1, 40), line("650 mg/4 mg", 4, 6), line("Store below 25 C", 5, 13), *more]


def test_a_strength_and_a_word_by_the_name_must_be_read_however_large_the_name_and_small_print_need_not():
    taught = label(branded(line("forte", 2, 14)))
    assert [word.text for word in taught.key] == ["aferin", "650", "mg", "4", "mg", "forte"]
    assert verdict(taught, branded()) == "unsettled"


@pytest.mark.parametrize("chance", [0.99, 0.4], ids=["read", "not made out"])
def test_a_small_word_by_the_name_that_was_not_taught_keeps_it_from_being_confirmed(chance):
    assert verdict(label(branded()), branded(line("Duo", 2, 14, chance=chance))) == "unsettled"
    assert verdict(label(branded()), branded(line("Duo", 3.3, 14, chance=chance))) == "confirmed"


def test_a_dose_that_teaching_missed_keeps_it_from_being_confirmed():
    assert verdict(label(lines()[:2]), [*lines()[:2], line("5 mg", 4, 8)]) == "unsettled"


@pytest.mark.parametrize(("size", "chance"), [(14, 0.5), (4, 0.99)], ids=["blurred", "tiny"])
def test_a_dose_that_can_hardly_be_seen_confirms_nothing(size, chance):
    taught = label([*lines()[:2], line("50 mg", 2, size)])
    assert verdict(taught, [*lines()[:2], line("50 mg", 2, size, chance=chance)]) == "unsettled"


def test_a_strength_makes_it_a_medicine_whatever_its_artwork():
    assert label(lines(), plain=False).plain and not label(lines("Tomato", "400 g"), plain=False).plain


@given(st.floats(0, 2 * np.pi), st.floats(1, 20), st.sampled_from([1, -1]), st.sampled_from([40, 36, 20]))
def test_two_strips_that_overlap_are_joined_or_parted_and_lose_nothing(angle, overlap, way, height):
    turn = complex(np.exp(1j * angle))
    name, dose = Strip(0j, 200 * turn, 40), Strip((140 - overlap) * turn, way * 80 * turn, height)
    strips = without_overlaps([dose, name])
    assert len(strips) == (2 if height == 20 else 1)
    assert sum(abs(strip.along) for strip in strips) == pytest.approx(280 - overlap)
    assert without_overlaps([name, below := Strip(45j * turn, 80 * turn, height)]) == [name, below]


def test_a_name_inside_another_is_another_name_unless_it_stands_where_glare_would_leave_it():
    taught = label(lines("Esomeprazole"))
    assert verdict(taught, lines("Omeprazole")) == "ruled out"
    assert verdict(taught, lines("  omeprazole")) == "unsettled"
    assert verdict(label(lines("Omeprazole")), lines("Esomeprazole")) == "ruled out"


def test_a_digit_lost_in_glare_is_not_another_dose():
    taught = label(lines(dose="500 mg tablets"))
    assert verdict(taught, lines(dose="50  mg tablets")) == "unsettled"
    assert verdict(taught, lines(dose="5 0 mg tablets")) != "confirmed"
    assert verdict(taught, lines(dose="50 mg tablets")) == "ruled out"


def test_a_digit_lost_on_a_can_with_artwork_does_not_rule_it_out_but_another_number_does():
    can = label(lines("Pale Ale", "330 ml"), plain=False)
    assert not can.plain
    assert verdict(can, lines("Pale Ale", "30 ml")) == "unsettled"
    assert verdict(can, lines("Pale Ale", "500 ml")) == "ruled out"


@given(
    st.lists(st.sampled_from(["Pale", "Ale", "Bean", "Beans", "Bora", "Bora", "Pear", "Peas"]), min_size=1, max_size=3)
)
def test_words_that_are_alike_or_repeated_do_not_skew_the_rest(words):
    name = " ".join(words)
    taught = label(lines(name, "330 ml"))
    assert verdict(taught, lines(name, "330 ml")) == "confirmed"
    assert verdict(taught, lines(name, "500 ml")) == "ruled out"


@pytest.mark.parametrize("seen", ["Peas", "Pea s"])
def test_a_slip_is_not_forgiven_if_it_spells_another_of_the_users_things(seen):
    assert verdict(label(lines("Pears")), lines(seen)) == "confirmed"
    assert verdict(label(lines("Pears")), lines(seen), rivals={"peas"}) != "confirmed"


def test_a_side_without_the_dose_confirms_nothing():
    taught = label(lines()[:2], lines(), [line("Keep away from children", 1, 9)])
    assert taught.text[0] == "Warfarin" and "1 mg tablets" in taught.text
    assert verdict(taught, lines()[:2]) == verdict(taught, [line("Keep away from children", 1, 9)]) == "unsettled"


def test_a_short_word_rules_a_thing_out_only_if_it_is_surely_read():
    taught = label(lines(), plain=False)
    for chance, expected in ((0.9, "unsettled"), (0.99, "ruled out")):
        assert verdict(taught, [*lines()[:2], line("1 ml tablets", 2, 14, chance=chance)]) == expected
    longer = label([*lines("Shampoo")[:2], line("for fine hair", 2, 14, chance=0.9)])
    assert verdict(longer, lines("Shampoo", "for dry hair")) == "ruled out"


@pytest.mark.parametrize(
    ("seen", "expected"),
    [("for dry hair", "confirmed"), ("for dny hair", "unsettled"), ("for dry red hair", "ruled out")],
)
def test_a_doubtful_slip_in_a_short_word_is_not_a_further_word(seen, expected):
    taught = label(lines("Shampoo", "for dry hair"))
    assert verdict(taught, [*lines("Shampoo")[:2], line(seen, 2, 14, chance=0.9)]) == expected


def test_amid_artwork_a_seldom_read_word_need_not_be_read_but_a_dose_must():
    seldom = lines("Warfarin", "5", line("Neighbour", 3))
    taught = label(*[seldom] * 2, *[lines()[:2]] * 6, plain=False)
    assert {word.text for word in taught.key} == {"northfield", "warfarin", "5"}


@pytest.mark.parametrize(("plain", "expected"), [(1, False), (2, True)])
def test_one_view_of_many_does_not_make_a_thing_plain(plain, expected):
    soup = lines("Tomato", "400 g")
    faces = [*label(*[soup] * plain).faces, *label(*[soup] * (8 - plain), plain=False).faces]
    assert Label(faces, (), Reading()).plain == Label(faces[::-1], (), Reading()).plain == expected


def test_one_poorly_read_front_does_not_hide_how_much_print_a_thing_has():
    front, side = [line("Oatly", 1, 30)], [line("small print on its side", row, 12) for row in range(4)]
    taught = label(front, side, side, plain=False)
    assert taught.front.lines == front and taught.printed_share > 2 * taught.front.printed_share


def test_a_products_number_settles_it_and_a_qr_code_only_rules_out():
    own, qr = Code("product", "05012345678900", 0j), Code("QRCode", "https://maker.example", 0j)
    taught = label(lines(), codes=[own, qr])
    assert verdict(taught, [], [own]) == "confirmed"
    assert verdict(taught, [], [qr]) == "unsettled"
    assert verdict(taught, lines(), [Code("product", "05012345678917", 0j)]) == "ruled out"
    assert verdict(taught, lines(), [Code("QRCode", "https://other.example", 0j)]) == "ruled out"

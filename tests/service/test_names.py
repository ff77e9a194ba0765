import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsit.service.errors import Invalid
from whatsit.service.library.names import check_user, clean_name, name_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "cafe\u0301 "),
        ("STRASSE", "straße"),
        ("ΟΔΟΣ", "οδοσ"),
        ("ｶｷﾞ", "カギ"),
        ("keys", "\u00a0\ufeffKeys\u200f"),
    ],
)
def test_one_name(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(("one", "other"), [("cafe", "café"), ("my keys", "mykeys"), ("カギ", "カキ"), ("🔑", "🗝")])
def test_two_names(one, other):
    assert name_key(one) != name_key(other)


@given(st.text(), st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_form_case_and_outer_spaces_never_matter(name, form):
    assert name_key(f" {unicodedata.normalize(form, name).casefold()}\u3000") == name_key(name)


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "a\nb", "a\0", "\ud800", "x" * 201])
def test_refused_names(name):
    with pytest.raises(Invalid):
        clean_name(name)


@pytest.mark.parametrize("name", ["مفاتيحي", "कुंजी", "👩‍🦯 cane", "کلید\u200cها", "<b>=1+1</b>"])
def test_names_are_kept_as_given(name):
    assert clean_name(f" {name} ") == name


@pytest.mark.parametrize("user", ["", "..", "a/b", "a\n", "\ufffd", "x" * 129])
def test_refused_ids(user):
    with pytest.raises(Invalid):
        check_user(user)

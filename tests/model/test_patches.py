import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whatsit.model.regions.verify.patches import Patches, paired
from whatsit.model.tuning import Matching

TUNING = Matching()
ALL = np.ones(100, np.float32)


def crop(features, inside=ALL):
    return Patches.of(features.astype(np.float32), features.astype(np.float32), inside, TUNING)


def stored(*crops):
    tensors = [one.to_tensors() for one in crops]
    return Patches.from_tensors({name: np.array([one[name] for one in tensors]) for name in tensors[0]})


@given(st.integers(0, 1000))
def test_the_same_thing_pairs_off_in_any_order_and_another_of_its_kind_does_not(seed):
    draw = np.random.default_rng(seed)
    kind = 1.2 * draw.normal(size=256)
    mine, sibling = kind + draw.normal(size=(2, 100, 256))
    assert np.corrcoef(mine.mean(0), sibling.mean(0))[0, 1] > 0.98
    again = draw.permutation(mine) + 0.3 * draw.normal(size=mine.shape)
    same, other = (np.array(paired(crop(one), stored(crop(mine)), TUNING)) for one in (again, sibling))
    assert (same > 3 * other).all()


def test_the_ground_of_a_teaching_view_is_no_match():
    thing, ground, stranger = np.random.default_rng(0).normal(size=(3, 100, 256))
    left = np.arange(100) % 10 < 5
    view = stored(crop(np.where(left[:, None], thing, ground), left.astype(np.float32)))
    by_thing, by_ground, by_stranger = (paired(crop(one), view, TUNING)[0] for one in (thing, ground, stranger))
    assert by_thing > 0.3 and by_ground < by_thing / 8 and by_stranger < 0.05


def test_six_views_take_fifty_kilobytes():
    view = Patches.of(np.ones((100, 512), np.float32), np.ones((100, 384), np.float32), ALL, TUNING)
    assert 6 * sum(one.nbytes for one in view.to_tensors().values()) < 50_000

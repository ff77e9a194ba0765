import pytest

from whatsit.training.clips.settings import Settings
from whatsit.training.errors import RecipeError
from whatsit.training.recipe import read_table, shipped, validate
from whatsit.training.state import differences


def settings(name, *overrides):
    return validate(Settings, read_table(name, overrides))


def changed(one, other):
    return {line.split()[0] for line in differences(settings(one).model_dump(), settings(other).model_dump())}


def test_the_paper_recipe_has_the_winners_figures():
    paper = settings("paper")
    model, learning, schedule = paper.model, paper.learning, paper.schedule
    assert (model.input_size, model.clip_length, model.adapter, model.edge_filter) == (224, 8, "feat", True)
    assert (model.metric, model.scale) == ("squared_distance", 32)
    assert (learning.query_batch, learning.gradient_clips, learning.backbone_rate) == (8, 8, 0.1)
    assert (schedule.episodes, schedule.episodes_per_update) == (44_000, 16)
    assert [schedule.rate(episode) for episode in (0, 15_399, 15_400, 43_999)] == [1e-4, 1e-4, 5e-5, 5e-5]


def test_each_row_of_the_winners_table_adds_one_thing():
    rows = [name for name in shipped() if name.startswith("winner/")]
    assert [changed(*pair) for pair in zip(rows, [*rows[1:], "paper"], strict=True)] == [
        {"model.adapter"},
        {"sampling.teaching_sampler"},
        {"sampling.augment"},
        {"model.edge_filter"},
        set(),
    ]


def test_flites_ten_rows_differ_as_their_names_say():
    found = {}
    for name in shipped():
        if name.startswith("flite/"):
            one = settings(name)
            assert one.sampling.subsample == 10
            assert name.startswith(f"flite/{one.model.learner}-{one.sampling.support}-")
            found[name.split("/")[1]] = one.learning.choose, one.learning.mask, one.learning.detection_weight
    assert found == {
        "cnaps-clean-random": ("random", "none", 0),
        "cnaps-clean-least-blur": ("least_blur", "none", 0),
        "cnaps-clean-most-blur": ("most_blur", "none", 0),
        "cnaps-clutter-random": ("random", "none", 0),
        "cnaps-clutter-largest-box": ("largest_box", "none", 0),
        "cnaps-clutter-smallest-box": ("smallest_box", "none", 0),
        "protonet-clutter-plain": ("random", "none", 0),
        "protonet-clutter-support-masked": ("random", "support", 0),
        "protonet-clutter-query-masked": ("random", "query", 0),
        "protonet-clutter-detection-head": ("random", "none", 0.05),
    }


def test_a_file_extends_one_beside_it_and_is_overridden(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "paper"\r\n[model]\r\ninput_size = 128\r\n', "utf-8-sig")
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\nseed = 3\n')
    mine = settings(str(tmp_path / "mine.toml"), "model.metric=cosine", "schedule.halve_at=[1, 2]")
    assert (mine.seed, mine.model.input_size, mine.model.metric, mine.model.adapter) == (3, 128, "cosine", "feat")
    assert mine.schedule.rate(2) == 2.5e-5


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("schedule.learning_rat=1", "schedule.learning_rat"),
        ("schedule.episodes=0", "schedule.episodes"),
        ("seed", "should look like"),
        ("learning.choose=largest_box", 'needs sampling.support = "clutter"'),
        ("model.learner=cnaps", 'needs model.adapter = "none"'),
        ('sampling.augment=[{name="Flip"}]', "no transform named 'Flip'"),
        ('sampling.augment=[{name="RandomRotation"}]', "RandomRotation: .*degrees"),
    ],
)
def test_a_wrong_setting_is_named(override, named):
    with pytest.raises(RecipeError, match=named):
        settings("paper", override)


@pytest.mark.parametrize(
    ("text", "named"), [('extends = "mine.toml"', "extends itself"), ("[", "not TOML"), ('extends = "x"', "winner/")]
)
def test_a_wrong_file_is_named(tmp_path, text, named):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(RecipeError, match=named):
        read_table(str(tmp_path / "mine.toml"))

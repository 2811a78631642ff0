import pytest
from vesselseg_training.recipe import bundled_recipes, parse_changes, read_recipe

from napari_vesselseg import VesselsegError


@pytest.mark.parametrize("name", bundled_recipes())
def test_every_bundled_recipe_is_valid(name):
    assert read_recipe(name).name == name


def test_the_papers_schedules():
    bavt, ctn = read_recipe("bavt-paper").schedule, read_recipe("ctn-paper").schedule
    assert [bavt.rate(9, done) for done in (0, 0.5, 1)] == pytest.approx([1, 0.5, 0])
    assert [ctn.rate(9, epoch / 200) for epoch in (0, 49, 50, 100, 199)] == pytest.approx(
        [1, 1, 0.1, 0.01, 0.001]
    )


def test_an_ablation_differs_from_its_paper_in_one_thing():
    paper, plain = read_recipe("bavt-paper"), read_recipe("bavt-paper-no-boundary")
    assert plain.loss.boundary == 0
    assert read_recipe(plain.name, {"name": paper.name, "loss": {"boundary": 0.01}}) == paper


def test_settings_from_the_command_line():
    recipe = read_recipe(
        "bavt-paper", parse_changes(["schedule.steps=7", "start = bavt", "augment.zoom=[1, 2]"])
    )
    assert (recipe.schedule.steps, recipe.schedule.epochs, recipe.parent) == (7, None, "bavt")
    assert (recipe.augment.zoom, recipe.augment.flip) == ((1, 2), 0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "ctn"\n[schedule]\nstep = 5', "schedule.step = 5 is wrong .no such setting"),
        (
            'extends = "ctn"\n[optimiser]\nlearning_rate = -1',
            "learning_rate = -1 is wrong .input should be greater",
        ),
        ('extends = "ctn"\n[[data]]\nshare = 1', "data.1 is wrong .give either path or simulated"),
        ('extends = "mine.toml"', "extends itself"),
        ("name = my model", "not TOML.*line 1"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(VesselsegError, match=cause):
        read_recipe(tmp_path / "mine.toml")

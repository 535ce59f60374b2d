import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.experiments.training.recipe import make_recipe


def test_the_paper_preset_is_section_4_2():
    recipe = make_recipe("paper")
    (stage,) = recipe.stages
    assert (recipe.variants, recipe.lora_rank, recipe.seed, recipe.max_source_tokens) == (
        ("sabart",),
        None,
        42,
        512,
    )
    assert (stage.rate, stage.head_rate, stage.length(3_384_185), recipe.weight_decay) == (
        1e-4,
        1e-4,
        5 * 52_878,
        0,
    )
    assert {recipe.rate_factor(step, 1000) for step in range(1000)} == {1}


def test_the_shipped_preset_takes_the_steps_that_the_shipped_weights_did():
    recipe = make_recipe()
    assert [stage.length(844_604) for stage in recipe.stages] == [9180, 2566]
    factors = [recipe.rate_factor(step, 9180) for step in (0, 199, 4690, 9179)]
    assert factors == pytest.approx([1 / 200, 1, 0.5, 1 / 8980])


@pytest.mark.parametrize(("steps", "split"), [(1, [1]), (2, [1, 1]), (7, [6, 1]), (100, [83, 17])])
def test_the_stages_share_the_steps_and_the_last_is_not_lost(steps, split):
    assert [stage.length(1000) for stage in make_recipe(steps=steps).stages] == split


def test_changes_keep_the_ratios_of_the_preset():
    first, second = make_recipe(learning_rate=8e-5, epochs=2).stages
    assert (first.head_rate, second.rate, first.epochs + second.epochs) == pytest.approx((5e-5, 1.5e-5, 2))
    assert make_recipe("paper", full=False).lora_rank == 64
    assert make_recipe("paper", lora_rank=8).lora_rank == 8


@pytest.mark.parametrize(
    "changes",
    [
        {"epochs": 1, "steps": 1},
        {"full": True, "lora_rank": 4},
        {"epochs": float("nan")},
        {"variants": ["bart"]},
    ],
)
def test_contradictions_are_refused(changes):
    with pytest.raises(SabartError):
        make_recipe(**changes)

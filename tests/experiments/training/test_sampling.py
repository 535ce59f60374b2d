import json

import numpy as np
import pytest

from sabart_chat.experiments.training.recipe import make_recipe
from sabart_chat.experiments.training.sampling import Draws, Sampler, lengths
from sabart_chat.experiments.training.splits import Split
from tests.experiments.training.tiny import EXAMPLES, prepared


def whole(data, backbone):
    return Split.whole(prepared(data, backbone))


def drawn(sampler, steps):
    return Draws(*map(np.concatenate, zip(*map(sampler.draws, steps), strict=True)))


@pytest.fixture
def examples(bart):
    return whole(EXAMPLES, bart)


def test_an_epoch_of_the_paper_sees_each_pair_once_in_a_new_order(examples):
    sampler = Sampler(examples, make_recipe("paper"), 0)
    first, second = drawn(sampler, range(3)), drawn(sampler, range(3, 6))
    assert sorted(first.pairs) == sorted(second.pairs) == list(range(192))
    assert list(first.pairs) != list(second.pairs)
    assert not (first.hidden.any() or first.linked_only.any() or first.lowered.any())


def test_batches_are_grouped_by_length(examples):
    draws = drawn(Sampler(examples, make_recipe(batch_size=8), 0), range(24))
    sizes = lengths(examples.tables, draws.pairs, draws.context).reshape(2, 24, 8)
    assert sizes.sum() / (8 * sizes.max(2).sum()) > 0.8


def test_mean_lengths_are_those_of_the_draws(examples):
    sampler = Sampler(examples, make_recipe(batch_size=64), 0)
    draws = drawn(sampler, range(60))
    sizes = np.minimum(lengths(examples.tables, draws.pairs, draws.context), [[128], [64]])
    assert sampler.mean_lengths == pytest.approx(sizes.mean(1), rel=0.02)


def test_stage_one_follows_the_shipped_recipe(examples):
    sampler = Sampler(examples, make_recipe(batch_size=64, steps=400), 0)
    draws, tables = drawn(sampler, range(300)), examples.tables
    assert np.bincount(sampler.draws(0).variant).tolist() == [32, 8, 8, 8, 8]
    is_linked = tables.links.lengths(examples.pairs) > 0
    plain, counts = tables.pairs["kind"] == 0, np.bincount(draws.pairs)
    assert counts[plain & is_linked].mean() / counts[plain & ~is_linked].mean() == pytest.approx(2, abs=0.05)
    may_focus = (draws.variant == 0) & is_linked[draws.pairs]
    assert (draws.focus[may_focus] >= 0).mean() == pytest.approx(0.6, abs=0.03)
    assert all(
        focus in tables.links[pair]
        for pair, focus in zip(draws.pairs, draws.focus, strict=True)
        if focus >= 0
    )
    assert draws.lowered.mean(0) == pytest.approx([0.25, 0, 0.25, 0], abs=0.02)
    three_turns = draws.context[tables.pairs["context"][draws.pairs] == 3]
    assert np.bincount(three_turns)[1:] / len(three_turns) == pytest.approx([0.15, 0.10, 0.75], abs=0.02)


def test_stage_two_hides_whole_graphs_and_then_phases_them_in(examples):
    sampler = Sampler(examples, make_recipe(batch_size=64, steps=1154), 1)
    assert sampler.steps == 200
    for steps, hidden in ((range(40), 1), (range(55, 76), 0.5), (range(90, 130), 0)):
        draws = drawn(sampler, steps)
        paper, is_linked = draws.variant > 0, examples.tables.links.lengths(draws.pairs) > 0
        assert draws.hidden[paper & ~draws.linked_only].mean() == pytest.approx(hidden, abs=0.05)
        assert draws.linked_only[paper & is_linked].mean() == pytest.approx(0.7, abs=0.07)
        assert not (draws.hidden | draws.linked_only)[~paper].any()


def test_dull_and_repeated_replies_are_drawn_less_and_unfit_ones_never(bart, tmp_path):
    replies = ["A plain enough reply.", "Fine.", "See www.example.org now.", *["The same old words."] * 4]
    data = tmp_path / "pairs.jsonl"
    data.write_text(
        "".join(json.dumps({"post": "Hi.", "response": reply}) + "\n" for reply in replies), "utf-8"
    )
    counts = np.bincount(drawn(Sampler(whole(data, bart), make_recipe(), 0), range(500)).pairs)
    assert counts / counts[0] == pytest.approx([1, 0.3, 0, 0.5, 0.5, 0.5, 0.5], abs=0.04)
    assert counts[2] == 0

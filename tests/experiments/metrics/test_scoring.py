"""Intervals and tests, on simulated systems whose truth is known."""

import numpy as np
import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.experiments.metrics.sample import Sample, Texts
from sabart_chat.experiments.metrics.scoring import Resampling, score_samples

KEYS = ("bleu_2", "nist_2", "meteor", "dist_1", "dist_2", "ent_4", "words")


def lines(random, count):
    return [" ".join(f"w{word}" for word in random.zipf(1.5, random.integers(3, 9))) for _ in range(count)]


def score(systems, references, conversations=None, **options):
    conversations = np.arange(len(references)) if conversations is None else conversations
    shared = [Texts(references)]
    samples = {name: Sample(Texts(replies), conversations, shared) for name, replies in systems.items()}
    return score_samples(samples, Resampling(next(iter(systems)), **{"resamples": 300, **options}))


@pytest.fixture(scope="module")
def twins():
    """Many experiments, each on two systems that are alike."""
    random = np.random.default_rng(0)
    return [
        score({"a": lines(random, 80), "b": lines(random, 80)}, lines(random, 80))["b"] for _ in range(150)
    ]


@pytest.mark.parametrize("key", KEYS)
def test_intervals_hold_the_truth_95_times_in_100(twins, key):
    truth = np.mean([scores[key].value for scores in twins])
    held = np.mean([scores[key].interval[0] <= truth <= scores[key].interval[1] for scores in twins])
    assert held >= 0.88
    half_width = np.mean([np.ptp(scores[key].interval) / 2 for scores in twins])
    assert half_width < 1.35 * 1.96 * np.std([scores[key].value for scores in twins])


@pytest.mark.parametrize("key", KEYS)
def test_like_systems_differ_5_times_in_100(twins, key):
    assert np.mean([scores[key].p_value < 0.05 for scores in twins]) <= 0.1
    assert 0.4 < np.mean([scores[key].p_value for scores in twins]) < 0.62


def test_a_small_steady_gain_is_found_because_the_test_is_paired():
    random = np.random.default_rng(1)
    references, worse = lines(random, 60), lines(random, 60)
    better = [f"{reply} again" if line % 4 == 0 else reply for line, reply in enumerate(worse)]
    scores = score({"worse": worse, "better": better}, references)
    words = scores["better"]["words"]
    assert words.interval[0] < scores["worse"]["words"].value
    assert words.difference == pytest.approx(0.25)
    assert 0 < words.difference_interval[0] < 0.25 < words.difference_interval[1]
    assert words.p_value < 0.01
    assert scores["worse"]["words"].p_value is None


def test_the_same_replies_never_differ():
    replies = lines(np.random.default_rng(2), 20)
    copy = score({"a": replies, "copy": replies}, replies[::-1])["copy"]
    assert {(each.difference, each.p_value) for each in copy.values()} == {(0, 1)}


def test_repeating_each_pair_within_its_conversation_adds_no_evidence():
    random = np.random.default_rng(3)
    a, b, references = (np.array(lines(random, 30)) for _ in range(3))
    once = score({"a": a, "b": b}, references)["b"]["meteor"]
    again = np.arange(30).repeat(5)
    five_times = score({"a": a[again], "b": b[again]}, references[again], again)["b"]["meteor"]
    assert five_times.interval == pytest.approx(once.interval)
    assert five_times.p_value == once.p_value


def test_one_conversation_gives_no_interval_and_proves_nothing():
    found = score({"a": ["no"] * 50, "b": ["yes"] * 50}, ["yes"] * 50, np.zeros(50, int))["b"]["bleu_1"]
    assert (found.interval, found.p_value) == (None, 1)


def test_the_seed_decides_the_draws():
    replies = lines(np.random.default_rng(4), 20)
    first, again, other = (score({"a": replies}, replies[::-1], seed=seed) for seed in (0, 0, 1))
    assert first == again != other


def test_the_baseline_is_no_kg_or_the_first():
    assert Resampling().among(["sabart", "no-kg"]).baseline == "no-kg"
    assert Resampling().among(["mine", "yours"]).baseline == "mine"
    with pytest.raises(SabartError, match="'ours' is not among mine, yours"):
        Resampling("ours").among(["mine", "yours"])

import evalica
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from sabart_chat.studies.report import agreement
from sabart_chat.studies.report.inference import clustered_share, holm, sign_test

TEXTBOOK = np.array(
    [
        [0, 0, 0, 0, 14],
        [0, 2, 6, 4, 2],
        [0, 0, 3, 5, 6],
        [0, 3, 9, 2, 0],
        [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0],
        [3, 2, 6, 3, 0],
        [2, 5, 3, 2, 2],
        [6, 5, 2, 1, 0],
        [0, 2, 2, 3, 7],
    ]
)


def test_kappa_of_the_standard_example():
    assert agreement.kappa(agreement.complete_items(TEXTBOOK)) == pytest.approx(0.209931, abs=1e-6)
    assert agreement.raw_agreement(TEXTBOOK) == pytest.approx(0.378022, abs=1e-6)


@pytest.mark.parametrize(
    ("sizes", "panel", "items"),
    [([3, 2], 3, 1), ([2] * 9 + [3], 3, 1), ([3] * 40 + [7], 3, 40), ([1, 1], 0, 0), (range(2, 40), 39, 1)],
)
def test_a_full_panel_is_the_largest_that_is_no_stray(sizes, panel, items):
    complete = agreement.complete_items(np.array([[size, 0, 0] for size in sizes]))
    assert (complete[:1].sum(), len(complete)) == (panel, items)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), max_size=12))
def test_alpha_agrees_with_evalica(items):
    items = [[0, 1], *items]
    counts = np.array([np.bincount(votes, minlength=3) for votes in items])
    assert agreement.alpha(counts) == pytest.approx(
        evalica.alpha(pd.DataFrame(map(pd.Series, items)).T).alpha, abs=1e-9
    )


def test_sign_test_and_correction():
    assert [sign_test(9, 1), sign_test(1, 9), sign_test(0, 0)] == pytest.approx([22 / 1024, 22 / 1024, 1])
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


@given(st.lists(st.booleans(), min_size=1, max_size=40))
def test_independent_items_get_the_exact_interval(wins):
    share = clustered_share(wins, range(len(wins)))
    assert (share.low, share.high) == pytest.approx(binomtest(sum(wins), len(wins)).proportion_ci(), abs=1e-6)


@pytest.mark.parametrize("wins", [[1] * 8 + [0] * 2, [1] * 4])
def test_copies_within_a_conversation_add_no_certainty(wins):
    once = clustered_share(wins, range(len(wins)))
    copied = clustered_share(np.repeat(wins, 20), np.repeat(range(len(wins)), 20))
    assert copied.low <= once.low + 1e-9
    assert not copied.uneven


def test_the_interval_keeps_its_coverage_when_conversations_differ():
    random = np.random.default_rng(0)
    conversations = np.repeat(range(25), 8)
    chances = random.beta(1, 1, (300, 25))[:, conversations]
    samples = random.random(chances.shape) < chances
    assert np.mean([clustered_share(wins, conversations).uneven for wins in samples]) < 0.07
    assert np.mean([clustered_share(wins, range(200)).uneven for wins in samples]) > 0.15

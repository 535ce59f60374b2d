"""Dist-n (Li et al. 2016) and Ent-n (Zhang et al. 2018), over words split on whitespace, with case kept."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from sabart_chat.experiments.metrics.ngrams import ORDERS, count_ngrams
from sabart_chat.experiments.metrics.sample import Floats, Sample, ratio


def count(sample: Sample) -> Floats:
    """For each order: n-grams, distinct n-grams, and the sum of c ln c over their counts."""
    columns = []
    for counts, _ in count_ngrams([line.split() for line in sample.replies.lines], sample.conversations):
        columns += [counts.sum(1), _shares(counts, np.sign), _shares(counts, lambda c: c * _log(c))]
    return np.column_stack(columns)


def dist(order: int, totals: Floats) -> Floats:
    ngrams, distinct, _ = _of(order, totals)
    return ratio(distinct, ngrams).clip(0, 1)


def ent(order: int, totals: Floats) -> Floats:
    ngrams, _, weighted_logs = _of(order, totals)
    return (_log(ngrams) - ratio(weighted_logs, ngrams)).clip(min=0)


def _shares(counts: csr_array, term: Callable[[Floats], Floats]) -> Floats:
    """Split the sum of `term` over the pooled counts among the conversations.

    A conversation drawn twice would look like a system repeating itself, so resampling the n-grams
    biases both metrics. Each conversation gets what the sum would lose without it, as in the
    jackknife, and an even part of the rest. The shares add up to the exact sum.
    """
    pooled = counts.sum(0)
    losses = counts.copy()
    losses.data = term(pooled[counts.indices]) - term(pooled[counts.indices] - counts.data)
    own = losses.sum(1)
    shares: Floats = own + (term(pooled).sum() - own.sum()) / len(own)
    return shares


def _log(counts: Floats) -> Floats:
    return np.log(np.maximum(counts, 1))


def _of(order: int, totals: Floats) -> Floats:
    return totals.reshape(-1, len(ORDERS), 3)[:, order - 1].T

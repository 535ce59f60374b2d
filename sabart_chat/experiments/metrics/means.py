"""Metrics that are a mean over replies or tokens: a sum in one column, and its count in the other."""

import numpy as np
from numpy.typing import ArrayLike

from sabart_chat.experiments.metrics.sample import Floats, Sample, ratio


def log_probs(sample: Sample) -> Floats | None:
    if sample.log_probs is None:
        return None
    return sample.by_conversation(list(map(sum, sample.log_probs)), list(map(len, sample.log_probs)))


def uses(sample: Sample) -> Floats | None:
    return None if sample.concepts_used is None else _per_reply(sample, np.sign(sample.concepts_used))


def concepts(sample: Sample) -> Floats | None:
    return None if sample.concepts_used is None else _per_reply(sample, sample.concepts_used)


def words(sample: Sample) -> Floats:
    return _per_reply(sample, [len(line.split()) for line in sample.replies.lines])


def mean(totals: Floats) -> Floats:
    return ratio(totals[:, 0], totals[:, 1])


def perplexity(totals: Floats) -> Floats:
    return np.exp(-mean(totals))


def _per_reply(sample: Sample, values: ArrayLike) -> Floats:
    return sample.by_conversation(values, np.ones_like(sample.conversations))

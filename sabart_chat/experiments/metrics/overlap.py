"""BLEU (Papineni et al. 2002) and NIST (Doddington 2002), as mteval-v14 computes them.

They are written here because sacreBLEU has no NIST, whose matches BLEU shares, and scores one
corpus at a time. The tests hold BLEU to sacreBLEU's.
"""

from functools import reduce

import numpy as np

from sabart_chat.experiments.metrics.ngrams import ORDERS, count_ngrams
from sabart_chat.experiments.metrics.sample import Floats, Integers, Sample, ratio

# Halves the score of replies that are two thirds as long as their references.
NIST_BETA = np.log(2) / np.log(1.5) ** 2


def count(sample: Sample) -> Floats | None:
    """For each order: n-grams, matches and their information. Then two reference lengths."""
    if not sample.references:
        return None
    lines = [words for texts in (sample.replies, *sample.references) for words in texts.words]
    pairs = len(sample.replies.lines)
    lengths = np.reshape([len(words) for words in lines], (-1, pairs))
    closest, mean = _reference_lengths(lengths[0], lengths[1:])

    columns = []
    prefix_counts = np.array([lengths[1:].sum()], float)
    for counts, prefixes in count_ngrams(lines, np.arange(len(lines))):
        replies, *references = (counts[start : start + pairs] for start in range(0, len(lines), pairs))
        matches = replies.minimum(reduce(lambda most, other: most.maximum(other), references))
        in_references = counts[pairs:].sum(0)
        information = np.log2(ratio(prefix_counts[prefixes], in_references).clip(min=1))
        columns += [replies.sum(1), matches.sum(1), matches @ information]
        prefix_counts = in_references
    return sample.by_conversation(*columns, closest, mean)


def bleu(order: int, totals: Floats) -> Floats:
    ngrams, matches, _ = _up_to(order, totals)
    length, closest_length = ngrams[:, 0], totals[:, -2]
    smoothed = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(1))
    precisions = np.where(ngrams > 0, ratio(smoothed, ngrams), 1)
    brevity = np.minimum(0, 1 - ratio(closest_length, length))
    return np.where(length > 0, np.exp(np.log(precisions).mean(1) + brevity), 0)


def nist(order: int, totals: Floats) -> Floats:
    ngrams, _, information = _up_to(order, totals)
    relative_length = ratio(ngrams[:, 0], totals[:, -1]).clip(np.finfo(float).tiny, 1)
    scores: Floats = ratio(information, ngrams).sum(1) * np.exp(-NIST_BETA * np.log(relative_length) ** 2)
    return scores


def _reference_lengths(replies: Integers, references: Integers) -> tuple[Integers, Floats]:
    """For each pair, the length closest to its reply's and the mean length.

    A blank only fills a line for a pair with fewer references. As one of no words, it would lift the
    penalty on short replies.
    """
    lengths = np.sort(references, axis=0)  # so that the shorter wins a tie
    distances = np.where(lengths > 0, np.abs(lengths - replies), np.inf)
    closest = lengths[distances.argmin(0), np.arange(len(replies))]
    return closest, lengths.sum(0) / np.count_nonzero(lengths, axis=0).clip(min=1)


def _up_to(order: int, totals: Floats) -> Floats:
    """N-grams, matches and information: [3, corpora, order]."""
    return totals[:, :-2].reshape(-1, len(ORDERS), 3)[:, :order].transpose(2, 0, 1)

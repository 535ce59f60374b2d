"""Counts the n-grams of many lines at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sabart_chat.experiments.metrics.sample import Integers

ORDERS = range(1, 5)


class Ngrams(NamedTuple):
    counts: csr_array  # [rows, distinct n-grams]
    prefixes: Integers  # each n-gram less its last word, as a column of the order before


def count_ngrams(lines: Sequence[Sequence[str]], rows: Integers) -> Iterator[Ngrams]:
    """Each of `ORDERS` in turn. A line is counted in its row of `rows`, and no n-gram crosses lines."""
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    words = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(lines)), np.int64)
    lengths = np.fromiter(map(len, lines), np.int64)
    row_of, end_of_line = np.repeat(rows, lengths), np.repeat(lengths.cumsum(), lengths)
    base = len(vocabulary) + 1
    starts, columns = np.arange(len(words)), np.zeros_like(words)
    for order in ORDERS:
        fits = starts + order <= end_of_line[starts]
        starts = starts[fits]
        distinct, columns = np.unique(columns[fits] * base + words[starts + order - 1], return_inverse=True)
        shape = rows.max() + 1, len(distinct)
        yield Ngrams(csr_array((np.ones(len(starts)), (row_of[starts], columns)), shape), distinct // base)

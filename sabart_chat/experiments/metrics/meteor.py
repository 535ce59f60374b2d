"""METEOR 1.5 (Denkowski and Lavie 2014) with its exact and stem matchers.

Its synonym and paraphrase matchers need large tables, so they are left out, and scores are lower
than the full tool's. NLTK's METEOR is another metric again.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from Stemmer import Stemmer

from sabart_chat.experiments.metrics.sample import Floats, Sample, Texts, ratio

VARIANT = "1.5-exact+stem"

# The published parameters for English, and the frequent words that they were tuned with.
ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
STEM_WEIGHT = 0.6
FUNCTION_WORDS = frozenset(
    """a about after all also an and are as at be been but by can could first for from had has have he
    her his i if in into is it its last more new no not of on one or other out over people s said she so
    some than that the their there they this time to two up was we were what when which who will with
    would year years you 's 't ' " , . : ? ( ) - $""".split()  # noqa: SIM905
)

_PLAIN_MARKS = str.maketrans({"’": "'", "‘": "'", "`": "'", "“": ' " ', "”": ' " ', "–": " - ", "—": " - "})
_TOKEN = re.compile(r"(?<=[^\W\d])'[^\W\d]+|\w+(?:[.,]\d+)*|\.+|(?<!\w)-|-(?!\w)|[^\s-]")

Alignment = dict[int, int]
"""From a word's place in the reply to its match's place in the reference."""


def count(sample: Sample) -> Floats | None:
    """The counts of each reply against the reference that suits it best."""
    if not sample.references:
        return None
    count_pair = partial(_count_pair, Stemmer("english"))
    counts = np.array(
        [list(map(count_pair, _words(sample.replies), _words(texts))) for texts in sample.references], float
    )
    best = np.argmax([meteor(against_one) for against_one in counts], axis=0)
    return sample.by_conversation(*counts[best, np.arange(len(best))].T)


def meteor(totals: Floats) -> Floats:
    reply_matched, reply_length, reference_matched, reference_length, matches, chunks = totals.T
    precision, recall = ratio(reply_matched, reply_length), ratio(reference_matched, reference_length)
    harmonic_mean = ratio(precision * recall, ALPHA * precision + (1 - ALPHA) * recall)
    scores: Floats = harmonic_mean * (1 - GAMMA * ratio(chunks, matches) ** BETA)
    return scores


def _words(texts: Texts) -> Iterator[list[str]]:
    """As Meteor's normaliser splits them: before an apostrophe, and at a hyphen, which is dropped."""
    return (_TOKEN.findall(line.lower().translate(_PLAIN_MARKS)) for line in texts.lines)


def _count_pair(stemmer: Stemmer, reply: Sequence[str], reference: Sequence[str]) -> tuple[float, ...]:
    alignment: Alignment = {}
    _align(list(reply), list(reference), alignment)
    _align(stemmer.stemWords(reply), stemmer.stemWords(reference), alignment)
    chunks = sum(alignment.get(i - 1) != j - 1 for i, j in alignment.items())
    if chunks == 1 and len(alignment) == len(reply) == len(reference):
        chunks = 0
    reply_matched = reference_matched = 0.0
    for i, j in alignment.items():
        closeness = 1 if reply[i] == reference[j] else STEM_WEIGHT
        reply_matched += closeness * _weight(reply[i])
        reference_matched += closeness * _weight(reference[j])
    reply_length, reference_length = sum(map(_weight, reply)), sum(map(_weight, reference))
    return reply_matched, reply_length, reference_matched, reference_length, len(alignment), chunks


def _align(reply: list[str], reference: list[str], alignment: Alignment) -> None:
    """Match the words that are still free, longer runs first, which keeps the chunks few.

    Meteor finds them by beam search. This is greedy, and takes linear time. It uses up both lists.
    """

    def take(i: int, j: int) -> None:
        alignment[i] = j
        reply[i], reference[j] = " ", ""  # equal to no word, nor to each other

    for i, j in alignment.items():
        take(i, j)
    if set(reply).isdisjoint(reference):
        return
    for size in 3, 2, 1:
        ours, theirs = _runs(reply, size), _runs(reference, size)
        places: dict[tuple[str, ...], deque[int]] = {run: deque() for run in set(ours).intersection(theirs)}
        if not places:
            continue
        for j, run in enumerate(theirs):
            if run in places:
                places[run].append(j)
        for i, run in enumerate(ours):
            while places.get(run) and tuple(reply[i : i + size]) == run:
                j = places[run].popleft()
                if tuple(reference[j : j + size]) == run:
                    for step in range(min(len(reply) - i, len(reference) - j)):
                        if reply[i + step] != reference[j + step]:
                            break
                        take(i + step, j + step)


def _runs(words: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*[words[start:] for start in range(size)], strict=False))


def _weight(word: str) -> float:
    return 1 - DELTA if word in FUNCTION_WORDS else DELTA

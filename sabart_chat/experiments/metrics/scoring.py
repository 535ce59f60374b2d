"""Scores with bootstrap intervals and paired tests. The unit is the conversation, as its pairs are alike."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.experiments.metrics.catalogue import METRICS, Metric
from sabart_chat.experiments.metrics.sample import Floats, Sample

DEFAULT_BASELINE = "no-kg"
MIN_CONVERSATIONS = 10  # with fewer, a bootstrap interval is far too narrow
WEIGHTS_AT_ONCE = 2**22


class Score(Struct, frozen=True):
    value: float
    interval: tuple[float, float] | None = None
    """The middle 95% of the bootstrap."""
    difference: float | None = None
    """From the baseline."""
    difference_interval: tuple[float, float] | None = None
    p_value: float | None = None
    """Two-sided, for this comparison alone."""


Scores = dict[str, Score]
"""By the metric's key."""


class Resampling(Struct, frozen=True):
    baseline: str | None = None
    """The system that the others are tested against."""
    resamples: int = 1000
    """0 gives the scores alone."""
    seed: int = 0

    def among(self, names: Sequence[str]) -> "Resampling":
        """With a baseline that is one of `names`: by default `no-kg`, or else the first."""
        if self.baseline is None:
            return replace(self, baseline=DEFAULT_BASELINE if DEFAULT_BASELINE in names else names[0])
        if self.baseline not in names:
            raise SabartError(f"The baseline {self.baseline!r} is not among {', '.join(names)}.")
        return self


def score_samples(
    samples: Mapping[str, Sample], resampling: Resampling, progress: Progress = silent
) -> dict[str, Scores]:
    """Every metric that applies to each sample. The samples must answer the same pairs."""
    counters = list(dict.fromkeys(metric.count for metric in METRICS))
    jobs = [(name, counter) for name in samples for counter in counters]
    counts = {}
    for done, (name, counter) in enumerate(jobs):
        progress("Scoring", done, len(jobs))
        if (rows := counter(samples[name])) is not None:
            counts[name, counter] = rows
    totals = dict(zip(counts, _resample(list(counts.values()), resampling), strict=True))
    progress("Scoring", len(jobs), len(jobs))
    baseline = resampling.baseline
    return {
        name: {
            metric.key: _score(
                metric,
                totals[name, metric.count],
                totals.get((baseline, metric.count)) if baseline and name != baseline else None,
            )
            for metric in METRICS
            if (name, metric.count) in totals
        }
        for name in samples
    }


class _Totals(Struct):
    """One system's counts, summed over corpora that are the same for every system."""

    whole: Floats
    drawn: Floats
    """Over conversations drawn with replacement."""
    halves: Floats
    """Over conversations picked by the toss of a coin."""


def _resample(counts: Sequence[Floats], resampling: Resampling) -> list[_Totals]:
    rows, random = np.hstack(counts), np.random.default_rng(resampling.seed)
    size = len(rows)

    def totals(times: int, weights: Callable[[], NDArray[np.integer]]) -> Floats:
        at_once = max(1, WEIGHTS_AT_ONCE // size)
        blocks = (
            np.array([weights() for _ in range(start, min(start + at_once, times))], float) @ rows
            for start in range(0, times, at_once)
        )
        return np.vstack([rows[:0], *blocks])

    draws = resampling.resamples if size >= MIN_CONVERSATIONS else 0
    drawn = totals(draws, lambda: np.bincount(random.integers(size, size=size), minlength=size))
    halves = totals(resampling.resamples, lambda: random.integers(2, size=size))
    edges = np.cumsum([part.shape[1] for part in counts])[:-1]
    parts = (np.hsplit(summed, edges) for summed in (rows.sum(0, keepdims=True), drawn, halves))
    return list(map(_Totals, *parts))


def _score(metric: Metric, own: _Totals, baseline: _Totals | None) -> Score:
    value, drawn = metric.score(own.whole).item(), metric.score(own.drawn)
    if baseline is None:
        return Score(value, _interval(drawn))
    difference = value - metric.score(baseline.whole).item()
    # Approximate randomisation: if the systems are alike, they can swap their replies to any half.
    swap = baseline.halves - own.halves
    by_chance = metric.score(own.whole + swap) - metric.score(baseline.whole - swap)
    as_large = np.count_nonzero(np.abs(by_chance) >= abs(difference) - 1e-9)
    p_value = (1 + int(as_large)) / (1 + len(swap)) if len(swap) else None
    differences = drawn - metric.score(baseline.drawn)
    return Score(value, _interval(drawn), difference, _interval(differences), p_value)


def _interval(scores: Floats) -> tuple[float, float] | None:
    return tuple(np.percentile(scores, [2.5, 97.5]).tolist()) if len(scores) else None

"""Tests and intervals for the share of wins."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from sabart_chat.studies.report.results import LEVEL, Share


def sign_test(wins: int, losses: int) -> float:
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    return [float(p) for p in multipletests(p_values, method="holm")[1]] if p_values else []


def critical_t(clusters: int) -> float:
    return float(stats.t.ppf(1 - LEVEL / 2, clusters - 1))


def clustered_share(successes: ArrayLike, clusters: ArrayLike) -> Share:
    """Korn and Graubard's interval: Clopper and Pearson's, on the effective sample size.

    With one item to a cluster it is the exact interval, which agrees with the sign test. Unlike a
    bootstrap, it does not shrink to a point when one system wins every item.
    """
    _, cluster = np.unique(np.asarray(clusters), return_inverse=True)
    sizes, counts = np.bincount(cluster), np.bincount(cluster, weights=np.asarray(successes, dtype=float))
    count, total, groups = int(counts.sum()), int(sizes.sum()), len(sizes)
    if not total:
        return Share(0, 0)
    rate = count / total
    if count in (0, total) or groups == 1:
        # Nothing shows how alike a cluster's items are, so take them to be the same.
        effective = total**2 / (sizes**2).sum()
    else:
        clustered = groups / (groups - 1) * ((counts - rate * sizes) ** 2).sum() / total**2
        design_effect = clustered / (rate * (1 - rate) / (total - 1))
        effective = total / max(1, design_effect * (critical_t(groups) / critical_t(total)) ** 2)
    low, high = proportion_confint(rate * effective, effective, LEVEL, method="beta")
    return Share(count, total, rate, float(low), float(high))

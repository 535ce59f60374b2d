"""How far annotators agree. `counts` has a row for each item and a column for each choice."""

import numpy as np
from numpy.typing import NDArray
from statsmodels.stats.inter_rater import fleiss_kappa

Counts = NDArray[np.int64]

PANEL_SHARE = 0.05


def complete_items(counts: Counts) -> Counts:
    """The items that a full panel judged, as Fleiss' kappa needs the same number of votes on each.

    A full panel is the largest that one item in twenty had, so a stray extra vote cannot set it.
    """
    shared = _shared(counts)
    if not len(shared):
        return shared
    sizes = shared.sum(axis=1)
    items_by_size = np.bincount(sizes)
    common = items_by_size >= min(PANEL_SHARE * len(sizes), items_by_size.max())
    complete: Counts = shared[sizes == np.flatnonzero(common)[-1]]
    return complete


def kappa(complete: Counts) -> float | None:
    """Fleiss' kappa. None where it is undefined: without two different choices, chance explains all."""
    return float(fleiss_kappa(complete)) if _varied(complete) else None


def raw_agreement(counts: Counts) -> float | None:
    """The chance that two votes on one item are the same, averaged over items."""
    shared = _shared(counts)
    return float(_agreeing_pairs(shared).mean()) if len(shared) else None


def alpha(counts: Counts) -> float | None:
    """Krippendorff's nominal alpha, which allows any number of votes on an item.

    Libraries want a cell for every annotator and item, which a crowd's sparse votes cannot afford.
    """
    shared = _shared(counts)
    if not _varied(shared):
        return None
    observed = np.average(_agreeing_pairs(shared), weights=shared.sum(axis=1))
    expected = _agreeing_pairs(shared.sum(axis=0, keepdims=True))[0]
    return float((observed - expected) / (1 - expected))


def _shared(counts: Counts) -> Counts:
    shared: Counts = counts[counts.sum(axis=1) > 1]
    return shared


def _varied(counts: Counts) -> bool:
    return bool(np.count_nonzero(counts.sum(axis=0)) > 1)


def _agreeing_pairs(counts: Counts) -> NDArray[np.float64]:
    sizes = counts.sum(axis=1)
    shares: NDArray[np.float64] = (counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))
    return shares

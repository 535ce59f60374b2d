"""Table 4: each pair of systems on each criterion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace

from sabart_chat.studies.report import agreement
from sabart_chat.studies.report.inference import clustered_share, holm, sign_test
from sabart_chat.studies.report.results import Comparison
from sabart_chat.studies.report.tally import OUTCOMES, TIE, A, B, Tally


def compare(tally: Tally, criteria: Sequence[str], *, planned: bool) -> list[Comparison]:
    """Holm's correction covers them all. A planned comparison counts even before its first vote."""
    verdicts = dict(iter(tally.verdicts.groupby(["pair", "criterion"])))
    sampled = tally.items.assign(unshown=~tally.items["shown"]).groupby("pair")[["shown", "unshown"]].sum()
    found = [
        _comparison(systems, criterion, verdicts.get((pair, criterion), tally.verdicts[:0]), shown, unshown)
        for (pair, shown, unshown), systems in zip(sampled.itertuples(), tally.pairs, strict=True)
        for criterion in criteria
        if planned or (pair, criterion) in verdicts
    ]
    adjusted = holm([comparison.p_value for comparison in found])
    return [replace(comparison, p_holm=p) for comparison, p in zip(found, adjusted, strict=True)]


def _comparison(
    systems: tuple[str, str], criterion: str, verdicts: pd.DataFrame, shown: int, unshown: int
) -> Comparison:
    counts = verdicts[OUTCOMES].to_numpy(dtype=np.int64)
    winner, identical = verdicts["winner"].to_numpy(), verdicts["identical"].to_numpy()
    wins_a, wins_b, ties = (int((winner == outcome).sum()) for outcome in OUTCOMES)
    decided, differing = winner != TIE, winner[~identical]
    # While only some of the shown items have votes, only that share of the unshown ones stands beside them.
    overall = len(winner) * (1 + unshown / shown) if shown else unshown
    complete = agreement.complete_items(counts)
    p_value = sign_test(wins_a, wins_b)
    return Comparison(
        system_a=systems[0],
        system_b=systems[1],
        criterion=criterion,
        items=len(winner),
        wins_a=wins_a,
        wins_b=wins_b,
        ties=ties,
        votes=int(counts.sum()),
        preference=clustered_share(winner[decided] == A, verdicts["conversation"].to_numpy()[decided]),
        p_value=p_value,
        p_holm=p_value,
        identical=unshown + int(identical.sum()),
        win_rate_a=_rate((differing == A).sum(), len(differing)),
        win_rate_b=_rate((differing == B).sum(), len(differing)),
        overall_win_rate_a=_rate(wins_a, overall),
        overall_win_rate_b=_rate(wins_b, overall),
        kappa=agreement.kappa(complete),
        kappa_items=len(complete),
        kappa_raters=int(complete[:1].sum()),
        agreement=agreement.raw_agreement(counts),
        alpha=agreement.alpha(counts),
    )


def _rate(count: float, total: float) -> float | None:
    return float(count / total) if total else None

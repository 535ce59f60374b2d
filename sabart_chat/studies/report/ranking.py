"""Bradley-Terry ratings from the items' winners, with intervals clustered by conversation."""

from collections.abc import Iterator, Sequence

import evalica
import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from sabart_chat.studies.report.inference import critical_t
from sabart_chat.studies.report.results import Ranking, Rating
from sabart_chat.studies.report.tally import TIE, A, B, Tally

# Elo's scale, on which a lead of 400 points means odds of ten to one.
MEAN_RATING = 1000
POINTS_PER_LOGIT = 400 / np.log(10)
FEWEST_SYSTEMS = 3
_WINNERS = {A: evalica.Winner.X, B: evalica.Winner.Y, TIE: evalica.Winner.Draw}


def rank(tally: Tally, criteria: Sequence[str]) -> Iterator[Ranking]:
    """Systems that no chain of comparisons links have no common scale, so they are ranked apart."""
    codes, names = pd.factorize(np.array(tally.pairs, dtype=object).ravel())
    for criterion in criteria:
        verdicts = tally.verdicts[tally.verdicts["criterion"] == criterion]
        a, b = codes.reshape(-1, 2)[verdicts["pair"]].T
        games = verdicts[["winner", "conversation"]].assign(a=a, b=b)
        _, group = connected_components(sparse.coo_array((np.ones(len(a)), (a, b)), shape=(len(names),) * 2))
        for label in np.flatnonzero(np.bincount(group) >= FEWEST_SYSTEMS):
            members = np.flatnonzero(group == label)
            linked = games[group[a] == label]
            renumbered = linked.assign(**{side: members.searchsorted(linked[side]) for side in "ab"})
            yield Ranking(criterion, _ratings(renumbered, names[members]))


def _ratings(games: pd.DataFrame, names: Sequence[str]) -> list[Rating]:
    padded = _with_prior(games)
    strength = _fit(padded, len(names))
    ratings = (MEAN_RATING + POINTS_PER_LOGIT * strength).tolist()
    lows = highs = [None] * len(names)
    if (conversations := games["conversation"].nunique()) > 1:
        margins = POINTS_PER_LOGIT * critical_t(conversations) * _standard_errors(padded, strength)
        lows, highs = (ratings - margins).tolist(), (ratings + margins).tolist()
    played = np.bincount(games[["a", "b"]].to_numpy().ravel()).tolist()
    return sorted(map(Rating, names, ratings, lows, highs, played), key=lambda one: -one.rating)


def _with_prior(games: pd.DataFrame) -> pd.DataFrame:
    """Half a win each way for every compared pair, which keeps an unbeaten system's rating finite."""
    pairs = games[["a", "b"]].drop_duplicates()
    prior = pd.concat([pairs.assign(winner=A), pairs.assign(winner=B)])
    prior = prior.assign(weight=0.5, conversation=-1 - np.arange(len(prior)))
    return pd.concat([games.assign(weight=1.0), prior], ignore_index=True)


def _fit(games: pd.DataFrame, systems: int) -> np.ndarray:
    """Log strengths around zero. A tie is half a win for each side."""
    totals = games.groupby(["a", "b", "winner"], as_index=False)["weight"].sum()
    fitted = evalica.bradley_terry(
        totals["a"].tolist(),
        totals["b"].tolist(),
        [_WINNERS[winner] for winner in totals["winner"]],
        index=pd.RangeIndex(systems),
        weights=totals["weight"].tolist(),
        tolerance=1e-10,
        limit=10_000,
    )
    strength: np.ndarray = np.log(fitted.scores.sort_index().to_numpy())
    centred: np.ndarray = strength - strength.mean()
    return centred


def _standard_errors(games: pd.DataFrame, strength: np.ndarray) -> np.ndarray:
    """The sandwich estimator, which takes one pass where a bootstrap would take a thousand."""
    one_hot = sparse.eye_array(len(strength), format="csr")
    sides = one_hot[games["a"].to_numpy()] - one_hot[games["b"].to_numpy()]
    chance, weight = special.expit(sides @ strength), games["weight"].to_numpy()
    residuals = weight * ((games["winner"].to_numpy() + 1) / 2 - chance)
    conversation = pd.factorize(games["conversation"])[0]
    scores = sparse.coo_array((residuals, (conversation, np.arange(len(games))))) @ sides
    information = (sides.T @ sparse.diags_array(weight * chance * (1 - chance)) @ sides).toarray()
    # Only differences are identified; the pseudo-inverse measures each system from the mean.
    bread = np.linalg.pinv(information, rtol=1e-10, hermitian=True)
    errors: np.ndarray = np.sqrt(np.diag(bread @ (scores.T @ scores).toarray() @ bread))
    return errors

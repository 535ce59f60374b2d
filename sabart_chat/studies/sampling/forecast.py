"""What a study can detect, and how long it will take, worked out before anyone votes."""

import numpy as np
from scipy.special import bdtr, bdtri, ndtr

from sabart_chat.studies.votes import Item

ALPHA = 0.05
WANTED_POWER = 0.8
TIE_SHARE = 0.25
"""The share of items that are assumed to end without a winner, and so drop out of the sign test."""
YIELD_SIGMAS = 3
WORDS_PER_SECOND = 200 / 60
SECONDS_PER_CRITERION = 3
SECONDS_PER_REASON = 15


def power(items: int, win_rate: float, tests: int) -> float:
    """The chance that a two-sided exact sign test finds the winner, at Holm's strictest level."""
    decided = round(items * (1 - TIE_SHARE))
    significant = np.flatnonzero(bdtr(np.arange(decided + 1), decided, 0.5) <= ALPHA / tests / 2)
    return float(bdtr(significant[-1], decided, 1 - win_rate)) if significant.size else 0.0


def detectable(items: int, tests: int) -> float | None:
    """The lowest win rate, in whole percent, that is found with the wanted power."""
    rates = (percent / 100 for percent in range(51, 100))
    return next((rate for rate in rates if power(items, rate, tests) >= WANTED_POWER), None)


def best_yield(differing: int, tried: int, pooled: int = 1) -> float:
    """The highest share of differing replies that is still believable.

    Where the needs of `pooled` pairs are added up, their errors partly cancel, so each gets less slack.
    """
    return 1.0 if differing == tried else float(bdtri(differing, tried, ndtr(-YIELD_SIGMAS / pooled**0.5)))


def seconds_to_judge(item: Item, criteria: int, with_reason: bool) -> float:
    words = len(f"{item.prompt} {item.reply_a} {item.reply_b}".split())
    return words / WORDS_PER_SECOND + criteria * SECONDS_PER_CRITERION + with_reason * SECONDS_PER_REASON

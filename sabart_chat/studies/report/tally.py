"""Items and votes as data frames, with each pair of systems turned one way."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sabart_chat.studies.votes import Item, Vote

A, TIE, B = 1, 0, -1
"""Outcomes are signs, so that turning a pair round is a multiplication."""
OUTCOMES = [A, B, TIE]
_SIGNS = {"a": A, "b": B, "tie": TIE, "both-bad": TIE, None: TIE}
_words = re.compile(r"\w+").findall


class Tally:
    """One body of votes. A pair's first item decides which of its systems is A."""

    def __init__(self, items: Sequence[Item], votes: Sequence[Vote]) -> None:
        """Votes on items that are not in `items` are left out."""
        turned: dict[tuple[str, str], tuple[int, int]] = {}
        self.pairs: list[tuple[str, str]] = []
        for a, b in dict.fromkeys((item.system_a, item.system_b) for item in items):
            if (a, b) not in turned:
                turned[b, a], turned[a, b] = (len(self.pairs), -1), (len(self.pairs), 1)
                self.pairs.append((a, b))

        self.items = _item_frame(items, turned)
        """pair, turn, conversation, shown, identical, longer."""
        self.votes = _vote_frame(votes, items, self.items["turn"].to_numpy())
        """item, annotator, criterion, outcome, first (TIE where unknown), seconds."""
        self.verdicts = _verdict_frame(self.votes).join(self.items, on="item")
        """For each item and criterion: the votes for each outcome, the winner, and the item's columns."""


def _item_frame(items: Sequence[Item], turned: dict[tuple[str, str], tuple[int, int]]) -> pd.DataFrame:
    frame = pd.DataFrame(
        [turned[item.system_a, item.system_b] for item in items], columns=["pair", "turn"], dtype=int
    )
    # Where no conversation is named, items with one prompt are the ones that depend on each other.
    conversations = [item.conversation or " ".join(item.prompt.lower().split()) or item.key for item in items]
    extra_words = np.array([len(_words(item.reply_a)) - len(_words(item.reply_b)) for item in items])
    return frame.assign(
        conversation=pd.factorize(np.array(conversations, dtype=object))[0],
        shown=np.array([item.kind != "identical" for item in items], dtype=bool),
        identical=np.array([_identical(item) for item in items], dtype=bool),
        longer=np.sign(extra_words) * frame["turn"],
    )


def _identical(item: Item) -> bool:
    return item.kind == "identical" or item.reply_a.split() == item.reply_b.split()


def _vote_frame(votes: Sequence[Vote], items: Sequence[Item], turns: np.ndarray) -> pd.DataFrame:
    rows = {item.key: row for row, item in enumerate(items)}
    votes = [vote for vote in votes if vote.item in rows]
    item = np.array([rows[vote.item] for vote in votes], dtype=int)
    return pd.DataFrame(
        {
            "item": item,
            "annotator": pd.Categorical([vote.annotator for vote in votes]),
            "criterion": pd.Categorical([vote.criterion for vote in votes]),
            "outcome": np.array([_SIGNS[vote.choice] for vote in votes], dtype=int) * turns[item],
            "first": np.array([_SIGNS[vote.first] for vote in votes], dtype=int) * turns[item],
            "seconds": np.array([vote.seconds for vote in votes], dtype=float),
        }
    )


def _verdict_frame(votes: pd.DataFrame) -> pd.DataFrame:
    chosen = pd.DataFrame({outcome: votes["outcome"] == outcome for outcome in OUTCOMES})
    counts = chosen.groupby([votes["criterion"], votes["item"]]).sum()
    half = counts.sum(axis=1) / 2
    return counts.assign(winner=np.select([counts[A] > half, counts[B] > half], [A, B], TIE)).reset_index()

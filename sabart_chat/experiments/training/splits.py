"""Which pairs train and which validate. No conversation, and no copy of a pair, is on both sides."""

from typing import NamedTuple

import numpy as np

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph_layout import Ids
from sabart_chat.experiments.data.tables import Tables

HELD_OUT_SHARE = 0.05
MAX_HELD_OUT_PAIRS = 1000


class Split(NamedTuple):
    """Some of the pairs of a prepared file."""

    tables: Tables
    pairs: Ids

    @classmethod
    def whole(cls, tables: Tables) -> "Split":
        return cls(tables, np.arange(len(tables.pairs)))


def split(data: Tables, valid: Tables | None = None) -> tuple[Split, Split]:
    """Training and validation pairs. Without `valid`, some conversations of `data` are held out."""
    training, validation = (Split.whole(data), Split.whole(valid)) if valid else _hold_out(data)
    return training, _unseen(validation, training)


def _hold_out(tables: Tables) -> tuple[Split, Split]:
    """The same conversations for every seed. One that is over the quota is held only if all are."""
    conversation = tables.pairs["conversation"]
    sizes = np.bincount(conversation)
    if len(sizes) < 2:
        raise SabartError("The data holds one conversation, so none can be held out. Give a --valid file.")
    quota = max(min(MAX_HELD_OUT_PAIRS, HELD_OUT_SHARE * len(conversation)), sizes.min())
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes <= quota))
    held = np.isin(conversation, order[sizes[order].cumsum() <= quota])
    return Split(tables, np.flatnonzero(~held)), Split(tables, np.flatnonzero(held))


def _unseen(validation: Split, training: Split) -> Split:
    """Less the pairs whose post and reply are also trained on, which would reward learning by heart."""
    trained, held = (each.tables.pairs["checksum"][each.pairs] for each in (training, validation))
    seen = {_post_and_reply(training.tables, pair) for pair in training.pairs[np.isin(trained, held)]}
    unseen = [_post_and_reply(validation.tables, pair) not in seen for pair in validation.pairs]
    if not any(unseen):
        raise SabartError("Every validation pair is also a training pair. Give a --valid file of others.")
    return Split(validation.tables, validation.pairs[unseen])


def _post_and_reply(tables: Tables, pair: int) -> tuple[tuple[int, ...], ...]:
    reply = tables.pairs["reply"][pair]
    return tuple(tables.turns[reply - 1]), tuple(tables.turns[reply])

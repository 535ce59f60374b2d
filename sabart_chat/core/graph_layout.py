"""Lays subgraphs and token lists out as the padded arrays that the model reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sabart_chat.core.graph import Subgraph

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]


class GraphLayout(NamedTuple):
    """B graphs of at most K subgraphs of at most J triples. Padding points at word 0 and is masked."""

    words: list[str]  # each distinct concept and relation word, once
    nodes: Ids  # [B, K, J, 4] Eq. 4: each flattened triple, as indexes into `words`
    mentions: Ids  # [B, K] each subgraph's concept
    mask: Mask  # [B, K, J] true where there is a triple


def lay_out(graphs: Sequence[Sequence[Subgraph]]) -> GraphLayout:
    most_subgraphs = max([1, *map(len, graphs)])
    most_triples = max([1, *(len(subgraph.triples) for graph in graphs for subgraph in graph)])
    nodes = np.zeros((len(graphs), most_subgraphs, most_triples, 4), np.int64)
    mentions = np.zeros(nodes.shape[:2], np.int64)
    mask = np.zeros(nodes.shape[:3], bool)
    rows = {"is": 0}  # so that padding has a word to point at, even in an empty graph
    for b, graph in enumerate(graphs):
        for k, subgraph in enumerate(graph):
            flat = [rows.setdefault(word, len(rows)) for t in subgraph.triples for word in t.flatten()]
            nodes[b, k].flat[: len(flat)] = flat
            mentions[b, k] = rows.setdefault(subgraph.concept, len(rows))
            mask[b, k, : len(subgraph.triples)] = True
    return GraphLayout(list(rows), nodes, mentions, mask)


def pad(rows: Sequence[Sequence[int]], filler: int = 0) -> tuple[Ids, Mask]:
    """Token lists as one array, and the mask of its real tokens."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, filler, np.int64)
    ids[mask] = [token for row in rows for token in row]
    return ids, mask

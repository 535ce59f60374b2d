"""Figure 4: whether the vectors of concepts lie among those of the text's words, or apart from them."""

import random
import re
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sabart_chat.experiments.evaluation.items import Item, neighbours

PAIRS = 30  # as in the paper
NEAREST = 10
MAX_POINTS = 500  # of each kind


class Point(Struct, frozen=True):
    text: str
    x: float
    y: float


class EmbeddingMap(Struct, frozen=True):
    words: list[Point]
    concepts: list[Point]
    mixing: float
    """0 when the two kinds lie apart, and 1 when they mix as if labelled at random."""


def embedding_map(
    items: Sequence[Item], embed: Callable[[Sequence[str]], NDArray[np.floating]], seed: int = 0
) -> EmbeddingMap | None:
    """The words of some posts, and as many of the concepts retrieved for them. None if they are too few."""
    from sklearn.manifold import TSNE

    draws = random.Random(seed)
    with_graphs = [item for item in items if item.graph]
    chosen = draws.sample(with_graphs, min(PAIRS, len(with_graphs)))
    words = {word for item in chosen for word in re.findall(r"\w+(?:'\w+)?", item.post.lower())}
    concepts = {concept for item in chosen for concept in neighbours(item.graph)} - words
    each = min(len(words), len(concepts), MAX_POINTS)
    if each <= NEAREST:
        return None
    texts = draws.sample(sorted(words), each) + draws.sample(sorted(concepts), each)
    vectors = embed(texts)
    tsne = TSNE(perplexity=min(30, each / 2), metric="cosine", random_state=seed % 2**32)
    places = tsne.fit_transform(vectors)
    places = (places - places.min(0)) / np.ptp(places, axis=0)  # to [0, 1], as in the paper
    points = [Point(text, x, y) for text, (x, y) in zip(texts, places.tolist(), strict=True)]
    return EmbeddingMap(points[:each], points[each:], mixing(vectors, np.arange(len(texts)) < each))


def mixing(vectors: NDArray[np.floating], kinds: NDArray[np.bool_]) -> float:
    """How often a vector's nearest neighbours are of the other kind, as a share of what chance would give.

    It is measured on the vectors themselves, as t-SNE can invent clusters.
    """
    from sklearn.neighbors import NearestNeighbors

    nearest = NearestNeighbors(n_neighbors=NEAREST, metric="cosine").fit(vectors).kneighbors()[1]
    by_chance = 2 * kinds.sum() * (~kinds).sum() / (len(kinds) * (len(kinds) - 1))
    return float((kinds[nearest] != kinds[:, None]).mean() / by_chance)

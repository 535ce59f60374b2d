"""Table 1 of the paper: the size of a corpus, and of the graphs retrieved for it."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from sabart_chat.core.table import Table


class Statistics(Struct, frozen=True):
    conversations: int
    pairs: int
    vocabulary: int
    """Distinct words, in lower case."""
    entities: int
    """Distinct concepts in all the graphs."""
    triples: int
    entities_per_post: float
    """The distinct neighbours of a post's mentions."""
    entities_per_response: float
    """Those of them that the response names and the post lacks."""
    subgraphs_per_pair: float
    triples_per_pair: float
    linked_share: float


_ROWS: dict[str, Callable[[Statistics], str]] = {
    "Conversations": lambda s: f"{s.conversations:,}",
    "Pairs": lambda s: f"{s.pairs:,}",
    "Vocabulary": lambda s: f"{s.vocabulary:,}",
    "Retrieved entities": lambda s: f"{s.entities:,}",
    "Retrieved triples": lambda s: f"{s.triples:,}",
    "Entities for a post": lambda s: f"{s.entities_per_post:.2f}",
    "Entities in a response": lambda s: f"{s.entities_per_response:.2f}",
    "Subgraphs in a pair": lambda s: f"{s.subgraphs_per_pair:.2f}",
    "Triples in a pair": lambda s: f"{s.triples_per_pair:.2f}",
    "Linked pairs": lambda s: f"{s.linked_share:.1%}",
}


def statistics_table(files: Mapping[str, Statistics], graphs: str) -> Table:
    rows = [[label, *map(cell, files.values())] for label, cell in _ROWS.items()]
    return Table("Data statistics", ["", *files], rows, f"Graphs: {graphs}.")

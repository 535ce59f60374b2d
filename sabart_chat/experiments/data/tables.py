"""A prepared dialogue file: all that training needs, as integers, so a batch is only look-ups."""

from pathlib import Path

import msgspec
import numpy as np

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.experiments.data.ragged import Ragged
from sabart_chat.experiments.data.statistics import Statistics

FORMAT = 2  # part of the cache key: raise it when reading, linking or these files change
RAGGED = ("turns", "lowered", "pairs", "graphs", "links", "subgraphs", "nodes", "words")
STATISTICS_FILE = "statistics.json"
TRIPLES_FILE = "triples.json"
PAIR = np.dtype([(name, np.int32) for name in ("reply", "context", "conversation", "kind", "checksum")])


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.statistics = msgspec.json.decode((folder / STATISTICS_FILE).read_bytes(), type=Statistics)
            self.triples = msgspec.json.decode((folder / TRIPLES_FILE).read_bytes(), type=list[Triple])
            self.turns = Ragged(folder, "turns")
            """Each turn's tokens, in the file's order."""
            self.lowered = Ragged(folder, "lowered")
            """The same in lower case. Empty where that changes nothing, or no reply follows."""
            self.pairs = Ragged(folder, "pairs").values.view(PAIR)
            """The reply's row of `turns`, how many turns come before it, and what its draw depends on."""
            self.graphs = Ragged(folder, "graphs")
            """Each pair's rows of `subgraphs`."""
            self.links = Ragged(folder, "links")
            """Each pair's linked triples."""
            self.subgraphs = Ragged(folder, "subgraphs")
            """Each subgraph's concept, as a row of `words`, and then its triples."""
            self.nodes = Ragged(folder, "nodes")
            """Each triple, flattened into four rows of `words`."""
            self.words = Ragged(folder, "words")
            """Each word's pieces."""
        except (OSError, ValueError, msgspec.DecodeError):
            raise SabartError(f"The prepared data in {folder} is damaged. Delete that folder.") from None

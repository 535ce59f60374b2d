"""Writes the files that `Tables` reads, a chunk of dialogues at a time."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from sabart_chat.core.dialogues.dialogue import Dialogue
from sabart_chat.core.graph import Subgraph, Triple
from sabart_chat.core.tokens import Tokens
from sabart_chat.experiments.data.linking import find_links
from sabart_chat.experiments.data.ragged import RaggedWriter
from sabart_chat.experiments.data.replies import ReplyKind
from sabart_chat.experiments.data.statistics import Statistics
from sabart_chat.experiments.data.tables import RAGGED, STATISTICS_FILE, TRIPLES_FILE
from sabart_chat.knowledge.base import KnowledgeBase

T = TypeVar("T")

_WORD = re.compile(r"\w+(?:['’]\w+)*")


class _Numbering(dict[T, int]):
    """Gives each new key the row that `add` writes for it."""

    def __init__(self, add: Callable[[T], int]) -> None:
        self._add = add

    def __missing__(self, key: T) -> int:
        self[key] = row = self._add(key)
        return row


class TableWriter:
    def __init__(self, folder: Path, tokens: Tokens, knowledge: KnowledgeBase | None) -> None:
        """Without `knowledge`, the dialogues bring their own graphs."""
        self._folder, self._tokens, self._knowledge = folder, tokens, knowledge
        self._out = out = {name: RaggedWriter(folder, name) for name in RAGGED}
        self._words = _Numbering[str](lambda word: out["words"].append(tokens.word_pieces(word)))
        self._triples = _Numbering[Triple](
            lambda t: out["nodes"].append([self._words[word] for word in t.flatten()])
        )
        self._retrieved: dict[str, int] = {}
        self._vocabulary: set[str] = set()
        self._totals: Counter[str] = Counter()

    def add(self, dialogues: Sequence[Dialogue]) -> None:
        first_turn = self._out["turns"].rows
        self._add_turns(dialogues)
        for dialogue in dialogues:
            for index in dialogue.replies:
                reply = dialogue.turns[index]
                checksum = zlib.crc32(reply.lower().encode()) >> 1
                self._out["pairs"].append(
                    (first_turn + index, index, dialogue.conversation, ReplyKind.of(reply), checksum)
                )
                self._add_graph(dialogue.turns[index - 1], reply, dialogue.subgraphs)
            first_turn += len(dialogue.turns)
        self._totals["conversations"] = dialogues[-1].conversation + 1
        for table in self._out.values():
            table.flush()

    def finish(self) -> None:
        triples, totals, pairs = [*self._triples], self._totals, self._out["pairs"].rows
        entities = {end for triple in triples for end in (triple.head, triple.tail)}
        means = (totals[name] / pairs for name in ("neighbours", "named", "subgraphs", "triples", "linked"))
        sizes = totals["conversations"], pairs, len(self._vocabulary), len(entities), len(triples)
        (self._folder / STATISTICS_FILE).write_bytes(msgspec.json.encode(Statistics(*sizes, *means)))
        (self._folder / TRIPLES_FILE).write_bytes(msgspec.json.encode(triples))

    def _add_turns(self, dialogues: Sequence[Dialogue]) -> None:
        turns = [turn for dialogue in dialogues for turn in dialogue.turns]
        lowered = [
            turn.lower() if index < len(dialogue.turns) and not turn.islower() else ""
            for dialogue in dialogues
            for index, turn in enumerate(dialogue.turns, 1)
        ]
        self._vocabulary.update(_WORD.findall(" ".join(turns).lower()))
        for name, texts in (("turns", turns), ("lowered", lowered)):
            encoded = iter(
                self._tokens.tokenizer.encode_batch_fast([*filter(None, texts)], add_special_tokens=False)
            )
            for text in texts:
                self._out[name].append(next(encoded).ids if text else ())

    def _add_graph(self, post: str, reply: str, given: Sequence[Subgraph] | None) -> None:
        graph, totals = self._knowledge.retrieve(post) if self._knowledge else given or (), self._totals
        links = find_links(post, reply, graph)
        self._out["graphs"].append([*map(self._subgraph_row, graph)])
        self._out["links"].append(
            [self._triples[t] for subgraph in links.subgraphs for t in subgraph.triples]
        )
        totals["neighbours"] += len(links.retrieved)
        totals["named"] += len(links.used)
        totals["subgraphs"] += len(graph)
        totals["triples"] += sum(len(subgraph.triples) for subgraph in graph)
        totals["linked"] += bool(links.used)

    def _subgraph_row(self, subgraph: Subgraph) -> int:
        row = self._retrieved.get(subgraph.concept)
        if row is None:
            triples = map(self._triples.__getitem__, subgraph.triples)
            row = self._out["subgraphs"].append([self._words[subgraph.concept], *triples])
            if self._knowledge:  # it gives a concept one subgraph, while records' own all differ
                self._retrieved[subgraph.concept] = row
        return row

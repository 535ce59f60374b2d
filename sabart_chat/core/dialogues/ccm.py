"""The paper's corpus (Zhou et al., 2018): tokenised Reddit pairs whose graphs index a file of triples."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from sabart_chat.core.delimited import NoHeader, read_table
from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue
from sabart_chat.core.dialogues.json_document import read_document
from sabart_chat.core.dialogues.json_lines import decode_lines
from sabart_chat.core.dialogues.spacing import detokenise
from sabart_chat.core.dialogues.tabbed import unquote
from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph, Triple


class _Text(Struct):
    post: list[str]
    response: list[str]

    def dialogue(self, line: int) -> Dialogue:
        return Dialogue.exchange([detokenise(" ".join(self.post))], detokenise(" ".join(self.response)), line)


class _TextAndGraph(_Text):
    """The fields that point into the response are never read: no model may see them."""

    post_triples: list[int]
    """For each word of the post, the number of its subgraph from 1, or 0."""
    all_triples: list[list[Annotated[int, Meta(ge=0)]]]
    """For each subgraph, places in the triple file from 0."""

    def subgraphs(self, triples: Sequence[Triple], line: int) -> tuple[Subgraph, ...]:
        concepts = dict(zip(self.post_triples, self.post, strict=False))
        try:
            found = tuple(
                Subgraph(concepts[number], tuple(map(triples.__getitem__, places)))
                for number, places in enumerate(self.all_triples, 1)
                if places
            )
            if all(graph.concept in (graph.triples[0].head, graph.triples[0].tail) for graph in found):
                return found
        except LookupError:
            pass
        raise BadRecord(
            line, "its graph does not fit the triple file. Give the corpus's own, in its own order"
        )


class _Resource(Struct):
    csk_triples: list[str]


def recognises(path: Path, opening: str) -> bool:
    first_line = opening.partition("\n")[0]
    return first_line.startswith("{") and bool(re.search(r'"(post|all_triples)"\s*:\s*\[', first_line))


def read(path: Path) -> Iterator[Dialogue]:
    return (record.dialogue(line) for line, record in decode_lines(path, _Text))


def read_with_graphs(path: Path, triple_file: Path) -> Iterator[Dialogue]:
    triples = read_triples(triple_file)
    for line, record in decode_lines(path, _TextAndGraph):
        yield msgspec.structs.replace(record.dialogue(line), subgraphs=record.subgraphs(triples, line))


def read_triples(path: Path) -> list[Triple]:
    """The corpus's `resource.txt`, or a table of its triples in the same order."""
    text = read_document(path).strip()
    try:
        if text.startswith("{"):
            rows = [row.split(", ") for row in msgspec.json.decode(text, type=_Resource).csk_triples]
        else:
            rows = _table(path, text)
        return [Triple(*(sys.intern(name.strip()) for name in row)) for row in rows]
    except (msgspec.DecodeError, TypeError):
        raise SabartError(
            f"{path} is neither the corpus's resource.txt nor three tab-separated columns of triples."
        ) from None


def _table(path: Path, text: str) -> list[list[str]]:
    columns = Triple.__struct_fields__
    try:
        return [[row[column] for column in columns] for _, row in read_table(path, columns)]
    except NoHeader:
        return [list(map(unquote, line.strip().split("\t"))) for line in text.split("\n") if line.strip()]

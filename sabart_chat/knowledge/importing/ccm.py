"""`resource.txt` of the paper's corpus: one JSON object, whose `csk_triples` are "head, relation, tail"."""

from collections.abc import Iterator

from sabart_chat.core.dialogues.ccm import read_triples
from sabart_chat.knowledge.importing.source import RawRow, Source


def recognises(top: str) -> bool:
    return top.lstrip().startswith(("{", "[{"))


def read(source: Source) -> Iterator[RawRow]:
    return ((1, triple.head, triple.relation, triple.tail, 1.0) for triple in read_triples(source.path))

"""`resource.txt` of the paper's corpus: one JSON object, whose `csk_triples` are "head, relation, tail"."""

from collections.abc import Iterator

import msgspec

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import open_text
from sabart_chat.knowledge.importing.source import RawRow, Source

MAX_CHARACTERS = 100_000_000  # the one format that is read whole


class _Resource(msgspec.Struct):
    csk_triples: list[str]


def recognises(top: str) -> bool:
    return top.lstrip().startswith(("{", "[{"))


def read(source: Source) -> Iterator[RawRow]:
    with open_text(source.path) as file:
        text = file.read(MAX_CHARACTERS)
        if file.read(1):
            raise SabartError(f"{source.path} is JSON of over {MAX_CHARACTERS:,} characters, the limit.")
    try:
        triples = msgspec.json.decode(text, type=_Resource).csk_triples
    except msgspec.DecodeError as error:
        raise SabartError(
            f"{source.path} is not one JSON object with a list 'csk_triples' ({error}). Use CSV or TSV."
        ) from None
    for triple in triples:
        match triple.split(","):
            case [head, relation, tail]:
                yield 1, head, relation, tail, 1.0
            case _:
                source.skip("it is not a head, a relation and a tail", 1)

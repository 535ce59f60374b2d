"""The ConceptNet 5 assertions dump: assertion, relation, start, end and JSON, separated by tabs."""

import re
from collections.abc import Iterator
from itertools import chain

import msgspec

from sabart_chat.knowledge.importing.source import RawRow, Source


class _Details(msgspec.Struct):
    weight: float = 1.0


def recognises(top: str) -> bool:
    return re.search(r"^/a/\[[^\t]*\t/r/", top, re.MULTILINE) is not None


def read(source: Source) -> Iterator[RawRow]:
    prefix = f"/c/{source.language}/"
    decode = msgspec.json.Decoder(_Details).decode
    foreign = 0
    for number, line in enumerate(chain.from_iterable(source.blocks()), 1):
        try:
            # Tabs only, and no quoting: the JSON is full of spaces and quotation marks.
            _, relation, start, end, details = line.split("\t")
            if start.startswith(prefix) and end.startswith(prefix):
                # What follows the term, as in /c/en/bank/n/wn/group, only tells senses apart.
                yield number, start.split("/")[3], relation, end.split("/")[3], decode(details).weight
            else:
                foreign += 1
        except (ValueError, msgspec.DecodeError):
            if line.strip():
                source.skip("it is not four fields and JSON, separated by tabs", number)
    source.skip(f"an end is not a term in the language {source.language!r}", None, foreign)

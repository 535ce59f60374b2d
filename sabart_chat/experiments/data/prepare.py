"""Prepares a dialogue file once: its tables are cached under a digest of all that went into them."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from sabart_chat.core.dialogues.dialogue import Dialogue
from sabart_chat.core.dialogues.reader import read_dialogues
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import build_once, digest, read_lines
from sabart_chat.core.paths import cache_dir
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.tokens import Tokens
from sabart_chat.experiments.data.tables import FORMAT, Tables
from sabart_chat.experiments.data.writer import TableWriter
from sabart_chat.knowledge.base import KnowledgeBase

CHUNK_CHARACTERS = 20_000


def graph_source(kb: str | None, triples: Path | None, progress: Progress) -> KnowledgeBase | Path:
    if kb and triples:
        raise SabartError("Graphs come from a knowledge base or from the records' triple file, not both.")
    return triples or KnowledgeBase.open(kb, progress)


def prepare(path: Path, tokens: Tokens, graphs: KnowledgeBase | Path, progress: Progress = silent) -> Tables:
    """`graphs` is a knowledge base to retrieve from, or the triple file of CCM records."""
    triples, knowledge = (graphs, None) if isinstance(graphs, Path) else (None, graphs)
    files = digest([path, triples] if triples else [path])
    parts = FORMAT, files, tokens.tokenizer.to_str(), knowledge and knowledge.fingerprint
    name = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def build(folder: Path) -> None:
        folder.mkdir()
        writer = TableWriter(folder, tokens, knowledge)
        chunks = _chunks(read_dialogues(path, triples))
        first = next(chunks)  # a file in the wrong format is refused before it is read to its end
        label, lines = f"Preparing {path.name}", sum(1 for _ in read_lines(path))
        for chunk in chain([first], chunks):
            progress(label, chunk[0].line - 1, max(lines, chunk[0].line))
            writer.add(chunk)
        writer.finish()
        progress(label, lines, lines)

    return Tables(build_once(cache_dir() / "dialogues" / name, build))


def _chunks(dialogues: Iterator[Dialogue]) -> Iterator[list[Dialogue]]:
    chunk, characters = [], 0
    for dialogue in dialogues:
        chunk.append(dialogue)
        characters += sum(map(len, dialogue.turns))
        if characters > CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk

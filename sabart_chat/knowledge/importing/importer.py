"""Streams a file into a named knowledge base, which appears whole or not at all."""

import math
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import replacing
from sabart_chat.core.graph import Triple
from sabart_chat.core.progress import Progress, silent
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.edited import EditedGraph, Stats
from sabart_chat.knowledge.harm import HARMFUL, is_harmful, labels_a_slur
from sabart_chat.knowledge.importing import ccm, conceptnet, table
from sabart_chat.knowledge.importing.source import RawRow, Skipped, Source
from sabart_chat.knowledge.index import Index
from sabart_chat.knowledge.indexing import Row, build_index
from sabart_chat.knowledge.naming import SELF_LOOP, clean, fault
from sabart_chat.knowledge.personal import Edits
from sabart_chat.knowledge.sealed import SealedFile
from sabart_chat.knowledge.words import concept_keys

READERS = (conceptnet, ccm, table)
"""The first that recognises a file reads it."""


class Imported(Struct, frozen=True):
    name: str
    stats: Stats
    skipped: list[Skipped]
    """Largest first. With the triples, they add up to the rows of the file."""


def import_file(
    path: Path,
    name: str | None = None,
    *,
    language: str = "en",
    keep_harmful: bool = False,
    keep_spellings: bool = False,
    progress: Progress = silent,
) -> Imported:
    """Import under `name`, replacing any base of that name, or under a new name taken from the file's."""
    name = _new_name(path) if name is None else name.lower()
    target = catalog.import_path(name)
    source = Source(path, language.lower(), progress)
    reader = next(reader for reader in READERS if reader.recognises(source.top))
    rows = _Sifted(reader.read(source), source, keep_harmful)
    with _alone_with(target), replacing(target) as draft:
        draft.touch(mode=0o600)
        # Only English has lemmas here, so only its spellings can be told to be one concept.
        merge = source.language == "en" and not keep_spellings
        dropped = build_index(draft, rows, progress, merge=merge, unwanted=rows.slurs(progress))
        with closing(SealedFile(draft)) as file:
            stats = EditedGraph(Index(file), Edits()).stats()
        source.skip(HARMFUL, None, dropped.unwanted)
        source.skip(SELF_LOOP, None, dropped.self_loops)
        source.skip("it repeats another row", None, rows.kept - sum(dropped) - stats.triples)
        skipped = sorted(source.skipped.values(), key=lambda entry: -entry.rows)
        if not stats.triples:
            cause = f"{skipped[0].rows:,} rows were skipped because {skipped[0].reason}" if skipped else ""
            raise SabartError(f"{path} has no triples to import: {cause or 'it has no rows'}.")
    return Imported(name, stats, skipped)


class _Sifted:
    """The rows that can be stored, under their stored names. The others are tallied as skipped."""

    def __init__(self, rows: Iterable[RawRow], source: Source, keep_harmful: bool) -> None:
        self.kept = 0
        self._labelled: set[str] = set()
        self._rows, self._source, self._keep_harmful = rows, source, keep_harmful

    def __iter__(self) -> Iterator[Row]:
        for line, head, relation, tail, weight in self._rows:
            triple = clean(Triple(head, relation, tail))
            if reason := fault(triple):
                self._source.skip(reason, line)
            elif not 0 < weight < math.inf:
                self._source.skip("its weight is not a number above zero", line)
            elif not self._keep_harmful and is_harmful(triple):
                self._source.skip(HARMFUL, line)
                if labels_a_slur(triple):
                    self._labelled.add(triple.head)
            else:
                self.kept += 1
                yield triple.head, triple.relation, triple.tail, weight

    def slurs(self, progress: Progress) -> Iterator[str]:
        """What the rows so far labelled a slur, less everyday words that are one in a rare sense."""
        if self._labelled:
            everyday = catalog.open_index(catalog.BUILT_IN, progress)
            yield from (name for name in self._labelled if not everyday.look_up(concept_keys(name).loose)[0])


def _new_name(path: Path) -> str:
    stem = re.sub(r"(\.(csv|tsv|txt|json))?(\.(gz|xz|bz2|zst))?$", "", path.name.lower(), count=1)
    name = "-".join(re.findall(r"[a-z0-9][a-z0-9._-]*", stem))[:64] or "imported"
    if name in catalog.names():
        raise SabartError(
            f"A knowledge base named {name!r} exists. Give --name, with that name to replace it."
        )
    return name


@contextmanager
def _alone_with(target: Path) -> Iterator[None]:
    """Refuse a second import under one name, and clear away the draft of one that was killed."""
    try:
        with FileLock(target.with_suffix(".lock"), blocking=False):
            for abandoned in target.parent.glob(f".{target.name}.*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            yield
    except Timeout:
        raise SabartError(f"Another import into {target.stem!r} is running. Wait for it to end.") from None
    except OSError as error:
        raise SabartError(f"Cannot write {target}: {error.strerror or error}.") from None

"""The knowledge bases on this machine: the built-in one, in the cache, and the imported ones."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import read_lines
from sabart_chat.core.graph import Triple
from sabart_chat.core.paths import cache_dir, data_dir, shipped_triples
from sabart_chat.core.progress import Progress
from sabart_chat.knowledge import harm, indexing, lexicon
from sabart_chat.knowledge.index import Index
from sabart_chat.knowledge.personal import Personal
from sabart_chat.knowledge.sealed import SealedFile

BUILT_IN = "built-in"

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


def names() -> list[str]:
    return [BUILT_IN, *sorted(path.stem for path in _imports().glob("*.db"))]


def in_use() -> str:
    return Personal().in_use() or BUILT_IN


def use(name: str) -> None:
    Personal().use(existing(name))


def delete(name: str) -> None:
    """Delete an imported knowledge base, with the facts added to it."""
    name = existing(name)
    path = import_path(name)
    Personal().forget_base(name)
    path.unlink()


def existing(name: str) -> str:
    """A name in any letter case, as it is stored."""
    if name.lower() not in names():
        raise SabartError(f"There is no knowledge base named {name!r}. There are: {', '.join(names())}.")
    return name.lower()


def import_path(name: str) -> Path:
    if name == BUILT_IN:
        raise SabartError("The built-in knowledge base cannot be replaced or deleted.")
    if not _NAME.fullmatch(name):
        raise SabartError(
            f"{name!r} cannot name a knowledge base. Use up to 64 of a-z, 0-9, '.', '_' and '-'."
        )
    return _imports() / f"{name}.db"


def open_index(name: str, progress: Progress) -> Index:
    if name != BUILT_IN:
        return Index(SealedFile(import_path(name)))

    def build(path: Path) -> None:
        progress("Building the knowledge index", 0, None)
        indexing.build_index(path, _shipped_rows(), progress, merge=False)
        indexing.hide(path, (row for row in _shipped_rows() if harm.is_harmful(Triple(*row[:3]))))

    sources = shipped_triples().read_bytes() + harm.TERMS_FILE.read_bytes()
    version = f"{indexing.FORMAT}-{lexicon.FORMAT}-{zlib.crc32(sources):08x}"
    return Index(SealedFile(cache_dir() / "knowledge" / f"{BUILT_IN}-{version}.db", build))


def _shipped_rows() -> Iterator[indexing.Row]:
    for line in read_lines(shipped_triples()):
        head, relation, tail, weight = line.split("\t")
        yield head, relation, tail, float(weight)


def _imports() -> Path:
    return data_dir() / "knowledge" / "imported"

"""Reading users' text files, and writing so that a crash never leaves half a file."""

import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from lzma import LZMAError
from pathlib import Path
from typing import TextIO

from sabart_chat.core.errors import SabartError

MAX_LINE_CHARACTERS = 1_000_000


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open UTF-8 text, plain or compressed ("-" is stdin), and name the file in any failure to read it."""
    from xopen import isal_zlib, xopen

    gzip_error = (isal_zlib or zlib).error  # xopen has the faster isal only on some processors
    try:
        with xopen(str(path), "rt", encoding="utf-8-sig", threads=0) as file:
            yield file
    except UnicodeDecodeError:
        raise SabartError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except (EOFError, LZMAError, gzip_error):
        raise SabartError(f"{path} is cut short or damaged. Fetch it again.") from None
    except OSError as error:
        raise SabartError(f"Cannot read {path}: {error.strerror or error}.") from None


def read_lines(path: Path) -> Iterator[str]:
    """Each line with its ending. A line past the limit is refused before it can fill the memory."""
    with open_text(path) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise SabartError(f"{path}, line {number}: over {MAX_LINE_CHARACTERS:,} characters long.")
            yield line


def digest(paths: Iterable[Path]) -> str:
    """Names files by their content, wherever they lie."""
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, which becomes `target` only on success."""
    try:
        if target.is_char_device() or target.is_fifo():  # such as /dev/stdout, which must not be replaced
            yield target
            return
        target = target.resolve()  # write through a link, not over it
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
            draft = Path(scratch) / target.name
            yield draft
            for file in draft.rglob("*") if draft.is_dir() else [draft]:
                if file.is_file():
                    with file.open("r+b") as written:
                        os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise SabartError(f"Cannot write {target}: {error.strerror or error}.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def build_once(target: Path, build: Callable[[Path], None]) -> Path:
    """Make `target` unless it exists. Of several processes, one builds and the others wait."""
    if target.exists():
        return target
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f"{target.name}.lock")):
            for abandoned in target.parent.glob(f".{target.name}.*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            if not target.exists():
                with replacing(target) as draft:
                    build(draft)
    except OSError as error:
        raise SabartError(f"Cannot write {target}: {error.strerror or error}.") from None
    return target

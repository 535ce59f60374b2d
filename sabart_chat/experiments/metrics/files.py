"""Scores files: line n of each answers the same post, and a blank line is an empty reply."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.reply_files import ReplyRow, read_reply_rows
from sabart_chat.core.size_limit import SizeLimit
from sabart_chat.experiments.metrics.results import Results
from sabart_chat.experiments.metrics.sample import Sample, Texts
from sabart_chat.experiments.metrics.scoring import Resampling

MAX_LINES = 200_000
MAX_CHARACTERS = 20_000_000


def score_files(
    replies: Sequence[Path],
    references: Sequence[Path],
    resampling: Resampling,
    progress: Progress = silent,
) -> Results:
    files = name_files(replies)
    resampling = resampling.among(list(files))
    texts = {path: Texts([row.reply for row in read_replies(path)]) for path in (*references, *replies)}
    count = len(texts[references[0]].lines)
    for path, text in texts.items():
        if len(text.lines) != count:
            raise miscount(path, len(text.lines), f"{references[0]} has {count:,}")
    reference_texts = [texts[path] for path in references]
    samples = {name: Sample(texts[path], np.arange(count), reference_texts) for name, path in files.items()}
    title = f"Lines: {count:,}. References: {', '.join(path.name for path in references)}."
    return Results.measure(title, samples, resampling, progress=progress)


def read_replies(path: Path) -> list[ReplyRow]:
    rows, limit = [], SizeLimit(path, MAX_LINES, "lines", MAX_CHARACTERS)
    for row in read_reply_rows(path):
        if row.guarded:
            raise SabartError(
                f"{path}, line {row.line}: it is the guard's fixed answer, not the model's. "
                "Make the replies with --no-guard."
            )
        rows.append(row)
        limit.count(len(row.reply))
    if not rows:
        raise SabartError(f"{path} is empty.")
    return rows


def miscount(path: Path, lines: int, expected: str) -> SabartError:
    return SabartError(
        f"{path} has {lines:,} lines, but {expected}. They must line up; a blank line is an empty reply."
    )


def name_files(paths: Sequence[Path], taken: Collection[str] = ()) -> dict[str, Path]:
    """Each file under its stem, or under its path where the stem would be ambiguous."""
    distinct = list(dict.fromkeys(paths))
    stems = [*taken, *(path.stem for path in distinct)]
    names = (path.stem if stems.count(path.stem) == 1 else str(path) for path in distinct)
    return {f"./{name}" if name in taken else name: path for name, path in zip(names, distinct, strict=True)}

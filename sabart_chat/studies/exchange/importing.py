"""Reads a file of votes into a study. Its content tells the format."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import open_text
from sabart_chat.core.progress import Progress, silent
from sabart_chat.studies import packets
from sabart_chat.studies.design import Design
from sabart_chat.studies.exchange import item_lines, label_studio, vote_table
from sabart_chat.studies.exchange.intake import REPORT_EVERY, Intake
from sabart_chat.studies.merge import Merged, merge
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Vote

MAX_BYTES = 2_000_000_000

# The first whose pattern opens a file reads it. Any other file is a vote table.
JSON_READERS = ((r'\s*(\{\s*"|\[[\s\S]*"reply_a")', item_lines.read), (r"\s*\[\s*[{\]]", label_studio.read))


class Imported(Struct, frozen=True):
    merged: Merged
    created: bool = False
    split_ids: int = 0
    """Ids that stood for several texts within one pair, each of which became an item."""


def import_file(
    name: str, path: Path, *, model_labelled: bool = False, progress: Progress = silent
) -> Imported:
    """Create the study if there is none. A file with a mistake in it changes nothing."""
    if not path.is_file():  # a pipe would be used up by telling its format
        raise SabartError(f"{path} is not a file. Save the votes to one, and import that.")
    if path.stat().st_size > MAX_BYTES:
        raise SabartError(f"{path} is over {MAX_BYTES // 10**9} GB. Split it, and import each part.")
    if packets.is_votes_file(path):
        if model_labelled:
            raise SabartError(f"{path} says itself who judged. Import it without --model-labelled.")
        return Imported(packets.import_votes(Study.open(name), path))

    study = Study.open(name) if Study.exists(name) else None
    intake = Intake(study.design, study.items(), progress) if study else Intake(Design(), [], progress)
    with open_text(path) as file:
        opening = file.read(packets.OPENING_CHARACTERS)
    read = next((read for pattern, read in JSON_READERS if re.match(pattern, opening)), None)
    if read is None and path.suffix.lower() in (".json", ".jsonl"):
        raise SabartError(f"{path} does not start as JSON. Remove any comment or code fence around it.")
    (read or vote_table.read)(path, intake)
    if not intake.votes:
        raise SabartError(f"{path} holds no votes.")
    merged = merge(
        Study.open_or_create(name),
        intake.keys.offered,
        _watched(intake.votes, progress),
        models={vote.annotator for vote in intake.votes} if model_labelled else intake.models,
    )
    return Imported(merged, study is None, intake.keys.split)


def _watched(votes: Sequence[Vote], progress: Progress) -> Iterator[Vote]:
    for start in range(0, len(votes), REPORT_EVERY):
        progress("Storing votes", start, len(votes))
        yield from votes[start : start + REPORT_EVERY]

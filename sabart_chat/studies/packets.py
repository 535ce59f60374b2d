"""Voting without a connection: a packet goes out to an annotator, and a votes file comes back.

Both hold only what a `Ballot` shows. A votes file is plain JSON that names no path.
"""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import open_text, write_text
from sabart_chat.studies.ballot import Answer, Ballot
from sabart_chat.studies.merge import Merged, merge
from sabart_chat.studies.names import BadValue
from sabart_chat.studies.roster import seat
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Judge, read_choice

VOTES_FORMAT = 1
MAX_VOTES_CHARACTERS = 50_000_000
OPENING_CHARACTERS = 4096

_HOW_TO_ANSWER = (
    "Save the object under votes_file as a JSON file, with one entry in its answers for each item, such as "
    '{"item": 1, "choices": {CRITERION NAME: CHOICE, ...}, "reason": "..."}. A person who votes this way '
    'sets judge to "person", and consented to true if they agree to the consent text.'
)


class _Versioned(Struct):
    votes_format: int


class _WrittenAnswer(Struct):
    choices: dict[str, str] = {}
    reason: str | None = None


class _Written(Struct):
    """What a script or a model may spell in its own way: "A" for "a", and null for no reason."""

    answers: list[_WrittenAnswer]


class VotesFile(_Versioned):
    token: str
    judge: Judge
    consented: bool
    answers: list[Answer]


def export_packet(study: Study, annotator: str, path: Path) -> None:
    """Write one annotator's queue: as .html, the voting page itself; as .json, for a script."""
    form = path.suffix.lower()
    if form not in (".html", ".json"):
        raise SabartError(f"Name the packet .html for a person, or .json for a script, not {path.name}.")
    ballot = Ballot(study, seat(study, annotator))
    if form == ".html":
        from sabart_chat.studies.web.page import render_page

        blank = VotesFile(VOTES_FORMAT, ballot.annotator.token, "person", True, [])
        return write_text(path, render_page(ballot, votes_file=blank))
    packet = {
        **msgspec.structs.asdict(ballot.rules),
        "how_to_answer": _HOW_TO_ANSWER,
        "votes_file": VotesFile(VOTES_FORMAT, ballot.annotator.token, "model", False, []),
        "items": ballot.cards(),
    }
    return write_text(path, msgspec.json.format(msgspec.json.encode(packet)).decode() + "\n")


def is_votes_file(path: Path) -> bool:
    """True of a packet as well, so that `import_votes` can say what to send in its place."""
    with open_text(path) as file:
        opening = file.read(OPENING_CHARACTERS)
        if not re.match(r"\s*[{<]", opening):
            return False
        return bool(re.search(r'(?<!\\)"votes_format"\s*:', opening + file.read(MAX_VOTES_CHARACTERS)))


def import_votes(study: Study, path: Path) -> Merged:
    """Add the votes in a votes file: all of them or, if any breaks the rules, none."""
    sent = _read(path)
    ballot = Ballot.for_token(study, sent.token)
    if ballot is None:
        known = any(annotator.token == sent.token for annotator in study.annotators())
        whose = "someone who withdrew or was replaced" if known else f"another study than {study.name}"
        raise SabartError(f"{path} holds the votes of {whose}.")
    if sent.judge == "person" and not sent.consented:
        raise SabartError(f"{path} does not say that its annotator consented.")
    try:
        votes = [vote for answer in sent.answers for vote in ballot.votes(answer)]
    except SabartError as error:
        raise SabartError(f"{path}: {error}") from None
    if sent.consented:
        ballot.consent()
    return merge(study, (), votes, models=[ballot.annotator.pseudonym] if sent.judge == "model" else [])


def _read(path: Path) -> VotesFile:
    with open_text(path) as file:
        text = file.read(MAX_VOTES_CHARACTERS + 1)
    if len(text) > MAX_VOTES_CHARACTERS:
        raise SabartError(f"{path} is over {MAX_VOTES_CHARACTERS:,} characters long.")
    if re.search(r'(?<!\\)"votes_file"\s*:', text):
        raise SabartError(f"{path} is a packet. Import the votes file that the annotator saves from it.")
    try:
        if msgspec.json.decode(text, type=_Versioned, strict=False).votes_format > VOTES_FORMAT:
            raise SabartError(f"{path} was written by a newer sabart-chat. Upgrade to import it.")
        written, sent = msgspec.json.decode(text, type=_Written), msgspec.json.decode(text)
        for answer, loose in zip(sent["answers"], written.answers, strict=True):
            answer["choices"] = {name: read_choice(choice) for name, choice in loose.choices.items()}
            answer["reason"] = loose.reason or ""
        return msgspec.convert(sent, VotesFile, strict=False)
    except BadValue as error:
        raise SabartError(f"{path}: {error.cause}.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise SabartError(f"{path} is not a valid votes file: {error}.") from None

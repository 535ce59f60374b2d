"""What annotators are told and asked."""

from collections.abc import Sequence
from pathlib import Path

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import open_text
from sabart_chat.core.text import printable
from sabart_chat.studies.design import PAPER_CRITERIA, Criterion, Design
from sabart_chat.studies.names import checked

MAX_CRITERIA = 6
MAX_QUESTION_CHARACTERS = 300  # the questions share one screen with the replies
MAX_TEXT_CHARACTERS = 20_000

INSTRUCTIONS = """\
You will read short conversations, each with two possible next replies, A and B. Answer every question \
about them by your own first judgement, and work alone.

The order of the replies is drawn at random, so A and B are not the same writers from one item to the \
next. You can skip an item, go back to change an answer, and stop and carry on later."""

CONSENT = """\
Taking part is voluntary. Some replies are written by machines and may be wrong or unpleasant. Your \
choices, your reasons and the time you take are stored, and may be published under a pseudonym. You can \
stop at any time, and have your answers erased by asking the person who invited you."""


def worded(
    criteria: Sequence[str] = (), instructions: Path | None = None, consent: Path | None = None
) -> Design:
    """A design that so far holds only its wording."""
    return Design(
        criteria=_criteria(criteria),
        instructions=_text(instructions) if instructions else INSTRUCTIONS,
        consent=_text(consent) if consent else CONSENT,
    )


def _criteria(texts: Sequence[str]) -> tuple[Criterion, ...]:
    """Read each `NAME=QUESTION`, or `NAME` for the usual wording. With none, the paper's two."""
    usual = {criterion.name: criterion.question for criterion in PAPER_CRITERIA}
    criteria = {}
    for text in texts:
        name, _, question = (part.strip() for part in text.partition("="))
        name = name and checked("criterion", printable(name)).lower()
        if not name or name in criteria:
            raise SabartError(f"The criterion {text!r} needs a name of its own, as in NAME=QUESTION.")
        question = " ".join(printable(question).split())
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise SabartError(f"The question of {name} is over {MAX_QUESTION_CHARACTERS} characters long.")
        criteria[name] = Criterion(name, question or usual.get(name, f"Which reply is better in {name}?"))
    if len(criteria) > MAX_CRITERIA:
        raise SabartError(f"A study can ask at most {MAX_CRITERIA} criteria.")
    return tuple(criteria.values()) or PAPER_CRITERIA


def _text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_TEXT_CHARACTERS + 1)
    if not text.strip() or len(text) > MAX_TEXT_CHARACTERS:
        raise SabartError(f"{path} must hold from 1 to {MAX_TEXT_CHARACTERS:,} characters of text.")
    return printable(text).strip()

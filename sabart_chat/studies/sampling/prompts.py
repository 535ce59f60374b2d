"""The prompts that a study samples from: built in, in a file, or in logged sessions."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from sabart_chat.core.dialogues.dialogue import MAX_CONTEXT_TURNS, BadRecord
from sabart_chat.core.dialogues.json_lines import decode_lines
from sabart_chat.core.dialogues.reader import read_pairs, read_prompts
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import read_lines
from sabart_chat.core.size_limit import SizeLimit
from sabart_chat.history.conversation import Conversation

MAX_PROMPTS = 1_000_000
MAX_CHARACTERS = 200_000_000


class Prompt(Struct, frozen=True, omit_defaults=True, gc=False):
    """Also a line of the file that `study prompts` writes."""

    study_conversation: str
    turns: tuple[str, ...]
    response: str | None = None
    """What a person said next, where that is known."""


class Prompts(Struct, frozen=True):
    source: str
    """A phrase for the report."""
    all: list[Prompt]
    """In the source's order, which a file of replies follows."""
    left_out: dict[str, int] = {}
    mask: Callable[[str], str] = str
    """What redaction did to them. Replies made elsewhere may echo the same details."""

    def to_jsonl(self) -> str:
        return msgspec.json.Encoder().encode_lines(self.all).decode()


def built_in() -> Prompts:
    posts = (files("sabart_chat.studies") / "prompts.txt").read_text(encoding="utf-8").splitlines()
    return _gathered("built-in model-written prompts", _unrelated((post,) for post in posts))


def from_prompt_file(path: Path) -> Prompts:
    """One prompt for each line or record. A file from `study prompts` keeps its conversations."""
    listed = any('"study_conversation"' in line for line in islice(read_lines(path), 20))
    return _gathered(
        f"the prompts in {path.name}", _listed(path) if listed else _unrelated(read_prompts(path))
    )


def from_dialogue_file(path: Path) -> Prompts:
    """One prompt for each reply in the file, with that reply as the reference."""
    prompts = (Prompt(str(pair.conversation + 1), pair.turns, pair.reply) for pair in read_pairs(path))
    return _gathered(f"the dialogues in {path.name}", prompts)


def from_sessions(conversations: Iterable[Conversation], *, all_turns: bool = False) -> Prompts:
    """One prompt for each logged post. What the guard answered stays out of later prompts too."""
    prompts, touched = [], 0
    for conversation in conversations:
        spoken: list[str] = []
        for turn in conversation.turns:
            spoken.append(turn.post)
            if all_turns or turn.untouched:
                prompts.append(Prompt(f"session {conversation.id}", tuple(spoken[-MAX_CONTEXT_TURNS:])))
            else:
                touched += 1
            spoken.append(turn.reply.text)
            if turn.reply.guarded:
                spoken.clear()
    if not prompts:
        but = f", but for {touched} that were pinned, retried or guarded" if touched else ""
        raise SabartError(f"No turn is logged yet{but}. Chat first, or use other prompts.")
    return _gathered(
        "logged chats", prompts, {"pinned, retried or guarded turns": touched} if touched else {}
    )


def edited(prompts: Prompts, edit: Callable[[Path], object]) -> Prompts:
    """Hand the prompts to `edit` as a private file, and read back what is left of them."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "prompts.jsonl"
        path.write_text(prompts.to_jsonl(), encoding="utf-8")
        edit(path)
        kept = list(_listed(path))
    if not kept:
        raise SabartError("The review left no prompt.")
    left_out = dict(prompts.left_out)
    if (cut := len(prompts.all) - len(kept)) > 0:
        left_out["prompts cut in review"] = cut
    return Prompts(prompts.source, kept, left_out, prompts.mask)


def _listed(path: Path) -> Iterator[Prompt]:
    try:
        for line, prompt in decode_lines(path, Prompt):
            if not prompt.turns or not all(map(str.strip, prompt.turns)):
                raise BadRecord(line, "a turn is blank")
            yield prompt
    except BadRecord as error:
        raise SabartError(f"{path}, {error}.") from None


def _unrelated(conversations: Iterable[tuple[str, ...]]) -> Iterator[Prompt]:
    return (Prompt(str(number), turns) for number, turns in enumerate(conversations, 1))


def _gathered(source: str, prompts: Iterable[Prompt], left_out: dict[str, int] | None = None) -> Prompts:
    gathered, limit = [], SizeLimit(source, MAX_PROMPTS, "prompts", MAX_CHARACTERS)
    held: set[int] = set()  # the prompts of one conversation share their texts, which take memory only once
    for prompt in prompts:
        gathered.append(prompt)
        texts = (*prompt.turns, prompt.response or "")
        limit.count(sum(len(text) for text in texts if id(text) not in held))
        held = set(map(id, texts))
    return Prompts(source, gathered, left_out or {})

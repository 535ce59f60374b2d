"""`sabart-chat study prompts`, and the options by which it and `study create` choose prompts."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.cli.options import EXISTING_FILE, out_option, with_options
from sabart_chat.cli.output import say, show_json

if TYPE_CHECKING:
    from sabart_chat.studies.sampling.prompts import Prompts

_OPTIONS = (
    click.option(
        "--prompts", "prompt_file", type=EXISTING_FILE, help="One post a line, or JSON Lines of turns."
    ),
    click.option(
        "--dialogues", type=EXISTING_FILE, help="A dialogue file: each reply's context is a prompt."
    ),
    click.option("--sessions", "every_session", is_flag=True, help="All logged chats."),
    click.option("--session", "sessions", multiple=True, metavar="ID", help="One logged chat. Repeatable."),
    click.option("--all-turns", is_flag=True, help="Keep logged turns that were pinned, retried or guarded."),
    click.option(
        "--redact", "phrases", multiple=True, metavar="WORDS", help="Mask these in prompts. Repeatable."
    ),
    click.option(
        "--review", is_flag=True, help="Open the prompts in your editor first, to cut or change any."
    ),
)


@dataclass(frozen=True)
class PromptSource:
    prompt_file: Path | None
    dialogues: Path | None
    every_session: bool
    sessions: tuple[str, ...]
    all_turns: bool
    phrases: tuple[str, ...]
    review: bool

    @property
    def logged(self) -> bool:
        return self.every_session or bool(self.sessions)

    def read(self) -> "Prompts":
        from sabart_chat.history.store import History
        from sabart_chat.studies.sampling import prompts
        from sabart_chat.studies.sampling.redaction import redact

        if sum(map(bool, (self.prompt_file, self.dialogues, self.logged))) > 1:
            raise click.UsageError("Give only one of --prompts, --dialogues and --sessions.")
        if self.logged:
            history = History()
            chats = (
                map(history.open, dict.fromkeys(self.sessions)) if self.sessions else history.conversations()
            )
            found = prompts.from_sessions(chats, all_turns=self.all_turns)
        elif self.dialogues:
            found = prompts.from_dialogue_file(self.dialogues)
        else:
            found = prompts.from_prompt_file(self.prompt_file) if self.prompt_file else prompts.built_in()
        found = redact(found, self.phrases, contacts=self.logged)
        return prompts.edited(found, lambda path: click.edit(filename=str(path))) if self.review else found


def prompt_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets `source`, a `PromptSource`."""

    @functools.wraps(command)
    def with_source(**arguments: Any) -> Any:
        source = PromptSource(**{field.name: arguments.pop(field.name) for field in fields(PromptSource)})
        return command(source=source, **arguments)

    return with_options(_OPTIONS, with_source)


@click.command()
@prompt_options
@out_option
def prompts(source: PromptSource, out: Path | None) -> None:
    """List prompts as JSON Lines, to review or for an outside system.

    With no source, they are the 500 built-in, model-written ones. `create --prompts` reads the list back.
    """
    from sabart_chat.core.files import write_text

    found = source.read()
    if out:
        write_text(out, found.to_jsonl())
        say(f"Wrote {len(found.all):,} prompts to {out}.")
    else:
        for prompt in found.all:
            show_json(prompt)

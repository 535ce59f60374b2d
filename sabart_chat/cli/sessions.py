"""`sabart-chat sessions`: logged conversations."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.cli import output
from sabart_chat.cli.options import json_option, out_option
from sabart_chat.core.text import printable

if TYPE_CHECKING:
    from sabart_chat.history.store import History, Session

SHOWN = 50

limit_option: Callable[..., Any] = click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    help=f"How many to show; 0 for all.  [default: {SHOWN}, and all with --json]",
)


@click.group()
@click.pass_context
def sessions(ctx: click.Context) -> None:
    """List, search, export and delete logged chats."""
    from sabart_chat.history.store import History

    ctx.obj = History()


@sessions.command("list")
@limit_option
@json_option
@click.pass_obj
def list_(history: "History", limit: int | None, as_json: bool) -> None:
    """List sessions, the latest first."""
    _list(history.sessions, limit, as_json, nothing="No sessions yet. Start one with `sabart-chat`.")


@sessions.command()
@click.argument("text", nargs=-1, required=True)
@limit_option
@json_option
@click.pass_obj
def search(history: "History", text: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Find sessions by words in their names, messages, replies or notes."""
    _list(lambda most: history.search(" ".join(text), most), limit, as_json, nothing="No session matches.")


@sessions.command()
@click.argument("id")
@json_option
@click.pass_obj
def show(history: "History", id: str, as_json: bool) -> None:
    """Print a session."""
    from sabart_chat.history.export import record
    from sabart_chat.history.transcript import transcript

    session, conversation = history.session(id), history.open(id)
    if as_json:
        output.show_json(record(session, conversation.turns))
        return
    from sabart_chat.tui.sessions.transcript import transcript_view

    output.show(transcript_view(session, transcript(conversation.turns, conversation.unanswered)))


@sessions.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--format",
    type=click.Choice(["markdown", "jsonl"]),
    help="[default: by the file's suffix, and markdown on stdout]",
)
@out_option
@click.pass_obj
def export(history: "History", ids: tuple[str, ...], format: str | None, out: Path | None) -> None:
    """Write sessions, by default all, as Markdown or JSON Lines."""
    from sabart_chat.history import export as exports

    chosen = [history.session(id) for id in dict.fromkeys(ids)] or history.sessions()[::-1]
    if not chosen:
        raise click.ClickException("There is no session to export.")
    if out:
        with output.progress_bar() as progress:
            exports.export(history, chosen, out, format, progress)
        output.say(f"Wrote {_count(len(chosen))} to {out}.")
        return
    for session in chosen:
        conversation = history.open(session.id)
        if format == "jsonl":
            for record in exports.records(session, conversation):
                output.show_json(record)
        else:
            click.echo(exports.to_markdown(session, conversation), nl=False)


@sessions.command()
@click.argument("id")
@click.argument("name")
@click.pass_obj
def rename(history: "History", id: str, name: str) -> None:
    """Give a session a name. An empty one restores its first message as the title."""
    history.rename(id, name)
    output.say(f"Session {id} is now “{history.session(id).title}”.")


@sessions.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.pass_obj
def delete(history: "History", ids: tuple[str, ...]) -> None:
    """Erase sessions for good. Exports and studies made from them keep their copies."""
    history.delete(*ids)
    output.say(f"Deleted {_count(len(set(ids)))}.")


def _list(
    find: Callable[[int | None], list["Session"]], limit: int | None, as_json: bool, nothing: str
) -> None:
    from sabart_chat.history.store import local_time

    if as_json:
        output.show_json(find(limit or None))
        return
    limit = SHOWN if limit is None else limit
    found = find(limit + 1 if limit else None)
    if not found:
        output.say(nothing)
        return
    # Plain lines: a Rich table of 10,000 rows takes seconds.
    lines = [f"{'ID':>6}  {'Last used':16}  Turns  Title"]
    for session in found[: limit or None]:
        lines.append(f"{session.id:6}  {local_time(session.updated)}  {session.turns:5}  {session.title}")
        if session.match:
            lines.append(f"{'':8}{session.match.excerpt}")
    click.echo(printable("\n".join(lines)))
    if 0 < limit < len(found):
        output.say(f"These are the latest {limit:,}. Add --limit 0 for all.")


def _count(number: int) -> str:
    return "1 session" if number == 1 else f"{number:,} sessions"

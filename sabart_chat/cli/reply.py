"""`sabart-chat reply`: replies for scripts. It logs nothing."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.cli.options import backend_option, decoding_options, json_option, kb_option, systems_option
from sabart_chat.cli.output import progress_bar, say, show, show_json
from sabart_chat.core.errors import SabartError
from sabart_chat.core.request import MAX_TURN_CHARACTERS, Decoding, Request, Steering
from sabart_chat.core.text import printable
from sabart_chat.core.variants import DEFAULT_VARIANT

if TYPE_CHECKING:
    from sabart_chat.core.explanation import Explanation
    from sabart_chat.core.posts import Post
    from sabart_chat.core.reply import Reply


@click.command(short_help="Reply to a post, or to a file of them.")
@click.argument("text", required=False)
@click.option("--history", multiple=True, metavar="TURN", help="An earlier turn, oldest first. Repeatable.")
@click.option(
    "--input",
    "input_file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help='One post a line, or JSON Lines of {"turns": [...], "pin": "surf"}. "-" is standard input.',
)
@systems_option(DEFAULT_VARIANT)
@click.option(
    "--pin", metavar="CONCEPT|TRIPLE", help='Talk about this, as "surf" or "surf AtLocation beach".'
)
@click.option("--force/--no-force", default=True, help="Whether the reply must name the pinned concept.")
@click.option("--ban", multiple=True, metavar="CONCEPT", help="Keep it out of graph and reply. Repeatable.")
@click.option("--add", multiple=True, metavar="CONCEPT", help="Treat it as mentioned. Repeatable.")
@click.option("--drop", multiple=True, metavar="CONCEPT", help="Ignore this mention. Repeatable.")
@click.option("--lookback", type=click.IntRange(0), default=0, help="Earlier turns that retrieval reads too.")
@click.option("--explain", is_flag=True, help="Add cross-attention, causal effects and the pseudo graph.")
@click.option("--guard/--no-guard", default=True, help="Whether harmful turns get a fixed reply.")
@kb_option
@backend_option
@decoding_options()
@json_option
def reply(
    text: str | None,
    history: tuple[str, ...],
    input_file: Path | None,
    systems: list[str],
    explain: bool,
    guard: bool,
    kb: str | None,
    backend: str,
    decoding: Decoding,
    as_json: bool,
    pin: str | None,
    **steering: Any,
) -> None:
    """Reply to TEXT, to standard input, or to each post of a file. Nothing is logged."""
    from sabart_chat.engine.engine import Engine

    places, requests = zip(
        *(
            (place, Request(history + post.turns, system, Steering(post.pin or pin, **steering), decoding))
            for place, post in _posts(text, input_file)
            for system in systems
        ),
        strict=True,
    )
    # Replies on a terminal are their own progress, and a bar would draw over them.
    counted = input_file is not None and not sys.stdout.isatty()
    with progress_bar() as progress:
        engine = Engine(kb, backend, guard, progress)
        for system in systems:
            engine.load(system)
        replies = engine.replies(requests)
        for done, (place, request) in enumerate(zip(places, requests, strict=True), 1):
            try:
                answer = next(replies)
            except SabartError as error:
                raise SabartError(f"{place}{error}") from None
            explanation = engine.explain(request.turns, answer) if explain and not answer.guarded else None
            if not as_json:
                _print(answer, explanation, place, named=len(systems) > 1)
            elif explain:
                _print_explained_json(answer, explanation)
            else:
                show_json(answer)
            if counted:
                progress("Replying", done, len(requests))


def _posts(text: str | None, input_file: Path | None) -> list[tuple[str, "Post"]]:
    """Each post, after the words that place it in a message. A bad line stops the run before it starts."""
    from sabart_chat.core.files import open_text, read_lines
    from sabart_chat.core.posts import Post, read_posts

    if text is not None and input_file:
        raise click.UsageError("Give TEXT or --input, not both.")
    if text is not None:
        return [("", Post((text,)))]
    if input_file:
        return [(f"Line {n}: ", post) for n, post in read_posts(read_lines(input_file), str(input_file))]
    if sys.stdin.isatty():
        raise click.UsageError("Give a post as TEXT, on standard input, or with --input.")
    with open_text(Path("-")) as stdin:
        return [("", Post((stdin.read(MAX_TURN_CHARACTERS + 1),)))]


def _print(answer: "Reply", explanation: "Explanation | None", place: str, named: bool) -> None:
    line = " ".join(printable(answer.text).split())
    click.echo(f"{printable(answer.system) + ':':<12} {line}" if named else line)
    for notice in answer.notices:
        say(f"{place}{notice}")
    if answer.guarded:
        say(f"{place}That is the application's fixed reply, not the model's.")
    if answer.reading.post_start:
        say(f"{place}The model read this long post from character {answer.reading.post_start + 1:,} on.")
    if explanation:
        from sabart_chat.tui.explain.views import explanation_views

        show("", *explanation_views(answer, explanation))


def _print_explained_json(answer: "Reply", explanation: "Explanation | None") -> None:
    import msgspec

    show_json(msgspec.to_builtins(answer) | {"explanation": explanation})

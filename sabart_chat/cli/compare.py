"""`sabart-chat compare`: one conversation with several systems side by side."""

from functools import partial

import click

from sabart_chat.cli.chat import prepare, resume_option
from sabart_chat.cli.options import backend_option, decoding_options, kb_option, systems_option
from sabart_chat.core.request import Decoding


@click.command()
@systems_option("all")
@click.option("--blind", is_flag=True, help="Vote on two unnamed replies, then see who wrote them.")
@click.option("--study", default="live", metavar="NAME", help="The study that keeps the votes of --blind.")
@click.option("--annotator", default="me", metavar="NAME", help="Who casts the votes of --blind.")
@resume_option
@click.option("--no-log", is_flag=True, help="Write nothing: no session, and no votes.")
@kb_option
@backend_option
@decoding_options()
def compare(
    systems: list[str],
    blind: bool,
    study: str,
    annotator: str,
    resume: str | None,
    no_log: bool,
    kb: str | None,
    backend: str,
    decoding: Decoding,
) -> None:
    """Chat with two to five systems side by side."""
    from sabart_chat.history.comparison import check_systems
    from sabart_chat.tui.app import SabartApp
    from sabart_chat.tui.compare.blind import BlindScreen
    from sabart_chat.tui.compare.screen import CompareScreen

    systems = check_systems(systems)
    if not annotator.strip():
        raise click.BadParameter("it is blank.", param_hint="--annotator")
    engine, conversation, feed = prepare(resume, no_log, kb, backend)
    screen = partial(BlindScreen, study=study, annotator=annotator) if blind else CompareScreen
    SabartApp(
        screen(engine, conversation, systems, decoding=decoding, draft=conversation.unanswered, feed=feed)
    ).launch()

"""`sabart-chat chat`, which is also what runs with no command."""

from typing import TYPE_CHECKING

import click

from sabart_chat.cli.options import backend_option, decoding_options, kb_option
from sabart_chat.core.request import Decoding
from sabart_chat.core.variants import DEFAULT_VARIANT, VARIANTS, System

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine
    from sabart_chat.history.conversation import Conversation
    from sabart_chat.tui.widgets.progress import ProgressFeed

resume_option = click.option(
    "--resume",
    is_flag=False,
    flag_value="latest",
    metavar="[ID]",
    help="Go on with a session, by default the latest.",
)


@click.command()
@click.option(
    "--variant",
    default=DEFAULT_VARIANT,
    metavar="VARIANT",
    shell_complete=lambda ctx, param, typed: [name for name in VARIANTS if name.startswith(typed)],
    help=f"{', '.join(VARIANTS)}; PATH:VARIANT for another checkpoint.",
)
@resume_option
@click.option("--no-log", is_flag=True, help="Write nothing of this chat to the history.")
@kb_option
@backend_option
@decoding_options()
def chat(
    variant: str, resume: str | None, no_log: bool, kb: str | None, backend: str, decoding: Decoding
) -> None:
    """Chat, with the knowledge behind each reply beside it."""
    from sabart_chat.core.checkpoint import Checkpoint
    from sabart_chat.tui.app import SabartApp
    from sabart_chat.tui.chat.screen import ChatScreen
    from sabart_chat.tui.chat.settings import Settings

    system = System.parse(variant)
    Checkpoint.open(system.checkpoint)
    engine, conversation, feed = prepare(resume, no_log, kb, backend)
    SabartApp(ChatScreen(engine, conversation, Settings(system.name, decoding), feed)).launch()


def prepare(
    resume: str | None, no_log: bool, kb: str | None, backend: str
) -> tuple["Engine", "Conversation", "ProgressFeed"]:
    """What a screen needs for a conversation. A mistyped name is refused here, before the screen opens."""
    from sabart_chat.history.store import History
    from sabart_chat.tui.deferred_engine import deferred_engine
    from sabart_chat.tui.widgets.progress import ProgressFeed

    if kb is not None:
        from sabart_chat.knowledge import catalog

        kb = catalog.existing(kb)
    history, feed = History(), ProgressFeed()
    conversation = history.new(log=not no_log) if resume is None else history.open(resume, log=not no_log)
    return deferred_engine(kb=kb, backend=backend, progress=feed), conversation, feed

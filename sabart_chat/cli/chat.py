"""`sabart-chat chat`, which is also what runs with no command."""

import click

from sabart_chat.cli.options import backend_option, decoding_options, kb_option
from sabart_chat.core.request import Decoding
from sabart_chat.core.variants import DEFAULT_VARIANT, VARIANTS, System


@click.command()
@click.option(
    "--variant",
    default=DEFAULT_VARIANT,
    metavar="VARIANT",
    shell_complete=lambda ctx, param, typed: [name for name in VARIANTS if name.startswith(typed)],
    help=f"{', '.join(VARIANTS)}; PATH:VARIANT for another checkpoint.",
)
@click.option(
    "--resume",
    is_flag=False,
    flag_value="latest",
    metavar="[ID]",
    help="Go on with a session, by default the latest.",
)
@click.option("--no-log", is_flag=True, help="Write nothing of this chat to the history.")
@kb_option
@backend_option
@decoding_options()
def chat(
    variant: str, resume: str | None, no_log: bool, kb: str | None, backend: str, decoding: Decoding
) -> None:
    """Chat, with the knowledge behind each reply beside it."""
    from sabart_chat.core.checkpoint import Checkpoint
    from sabart_chat.engine.engine import Engine
    from sabart_chat.history.store import History
    from sabart_chat.knowledge import catalog
    from sabart_chat.tui.app import SabartApp
    from sabart_chat.tui.chat.screen import ChatScreen
    from sabart_chat.tui.chat.settings import Settings
    from sabart_chat.tui.widgets.progress import ProgressFeed

    # A mistyped name is refused here in one line, before the screen opens.
    system = System.parse(variant)
    Checkpoint.open(system.checkpoint)
    kb = kb and catalog.existing(kb)
    if resume is not None:
        conversation = History().open(resume, log=not no_log)
    else:
        conversation = History().new(log=not no_log)
    feed = ProgressFeed()
    engine = Engine(kb=kb, backend=backend, progress=feed)
    SabartApp(ChatScreen(engine, conversation, Settings(system.name, decoding), feed)).launch()

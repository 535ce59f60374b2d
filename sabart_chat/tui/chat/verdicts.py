"""Whether each reply on screen would have been the same without knowledge."""

from contextlib import suppress
from functools import partial

from sabart_chat.core.errors import SabartError
from sabart_chat.engine.engine import Engine
from sabart_chat.tui.background import in_background
from sabart_chat.tui.chat.panes import Panes


async def work_out_verdicts(engine: Engine, panes: Panes) -> None:
    """Store and show each that is missing, the latest first."""
    conversation = panes.conversation
    for position, index in panes.transcript.in_view():
        answer = conversation.turns[position].answers[index]
        if answer.reply.subgraphs and answer.without_knowledge is None:
            # An old reply's checkpoint may be gone. Any other failure shows itself at the next message.
            with suppress(SabartError):
                ask = partial(engine.without_knowledge, conversation.context(position), answer.reply)
                conversation.record_without_knowledge(position, answer.reply, await in_background(ask))
                panes.redraw()

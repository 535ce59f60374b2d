"""Whether each reply on screen would have been the same without knowledge."""

from contextlib import suppress
from typing import TYPE_CHECKING

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.tui.background import in_background
from sabart_chat.tui.chat.panes import Panes
from sabart_chat.tui.saving import save

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine


async def work_out_verdicts(engine: "Engine", panes: Panes) -> None:
    """Store and show each that is missing, the latest first."""
    for position, index in panes.transcript.in_view():
        answer = panes.conversation.turns[position].answers[index]
        if answer.reply.subgraphs and answer.without_knowledge is None:
            # An old reply's checkpoint may be gone. Any other failure shows itself at the next message.
            with suppress(SabartError):
                await _work_out(engine, panes, position, answer.reply)


async def _work_out(engine: "Engine", panes: Panes, position: int, reply: Reply) -> None:
    conversation = panes.conversation
    turns = conversation.context(position)
    text = await in_background(lambda stop: engine.without_knowledge(turns, reply, stop))
    await save(panes, conversation, lambda: conversation.record_without_knowledge(position, reply, text))
    panes.redraw()

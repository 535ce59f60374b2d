"""Turn-taking: from a message or a change of knowledge to a reply that is stored, then shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.core.request import Request, Steering
from sabart_chat.history.conversation import Conversation
from sabart_chat.history.turn import Origin
from sabart_chat.tui.background import in_background
from sabart_chat.tui.chat.panes import Panes
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.chat.steering_panel import SteeringPanel
from sabart_chat.tui.chat.verdicts import work_out_verdicts
from sabart_chat.tui.saving import save
from sabart_chat.tui.widgets.message_input import MessageInput
from sabart_chat.tui.widgets.progress import ProgressFeed, ProgressLine
from sabart_chat.tui.widgets.text import plain

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine

_EDITING = "Replaces your last message and its replies · esc cancels"


class Talk(Vertical):
    DEFAULT_CSS = """
    Talk {
        layers: base above;
        & > #problem { display: none; max-height: 8; padding: 0 1; color: $error; border: round $error; }
        /* On the input's lower border, so that nothing moves when it appears. */
        & > ProgressLine { layer: above; dock: bottom; width: auto; offset-x: 2; }
    }
    """

    def __init__(
        self, engine: "Engine", conversation: Conversation, settings: Settings, feed: ProgressFeed
    ) -> None:
        super().__init__()
        self.engine, self.settings = engine, settings
        self.panes, self.progress = Panes(conversation), ProgressLine(feed)
        self.editing = False
        """Whether the next message replaces the last turn."""
        self._waiting: list[str] = []
        self._problem = Static(id="problem")

    def compose(self) -> ComposeResult:
        self.input = MessageInput("Say something")
        yield from (self.panes, self._problem, self.progress, self.input)

    @property
    def conversation(self) -> Conversation:
        return self.panes.conversation

    @property
    def replying(self) -> bool:
        return self._has_worker("send") or self._has_worker("reply")

    @property
    def troubled(self) -> bool:
        return self._problem.display

    def open(self, conversation: Conversation) -> None:
        self.stop()
        self.editing = False
        self.panes.conversation = conversation
        self.input.put(self.input.text or conversation.unanswered)
        self.input.focus()
        self.redraw()
        with self.showing_problems():
            self.input.remember(conversation.earlier_posts())

    def redraw(self) -> None:
        self.panes.show(self.settings.system, self._waiting, hide_last=self.editing and bool(self._waiting))
        self.input.border_title = _EDITING if self.editing else ""

    @contextmanager
    def showing_problems(self) -> Iterator[None]:
        """Keep a failure on screen until the next attempt, and hand back what got no reply."""
        try:
            yield
        except SabartError as error:
            self.stop()
            self._problem.update(plain(str(error)))
            self._problem.display = True

    def stop(self) -> None:
        self.workers.cancel_node(self)
        self._problem.display = False
        self.refresh_bindings()
        self.catch_up()
        if self._waiting:
            self.input.give_back("\n".join(self._waiting))
            self._waiting.clear()
            self.redraw()

    def edit(self, editing: bool) -> None:
        self.editing = editing
        self.input.put(self.conversation.turns[-1].post if editing else "")
        self.input.focus()
        self.redraw()

    def retry(self) -> None:
        """Answer the selected turn under the present settings, by sampling if that has been done."""
        if (selection := self.panes.transcript.selection) and (answer := self.panes.answer):
            system, decoding, steering = self.settings.system, self.settings.decoding, answer.reply.steering
            replies = [answer.reply for answer in self.conversation.turns[selection.position].answers]
            if any((r.system, r.decoding, r.steering) == (system, decoding, steering) for r in replies):
                decoding = replace(decoding, strategy="sample", seed=(decoding.seed + len(replies)) % 2**63)
            self._answer_again(Request((), system, steering, decoding), "retried")

    def on_steering_panel_steered(self, event: SteeringPanel.Steered) -> None:
        if answer := self.panes.answer:  # only the knowledge changes, so that its effect can be seen
            self._answer_again(
                Request((), answer.reply.system, event.steering, answer.reply.decoding), "steered"
            )

    def on_message_input_submitted(self, event: MessageInput.Submitted) -> None:
        self.input.focus()
        self._waiting.append(event.text)
        self._send()

    def on_saved_late(self) -> None:
        self.redraw()

    @work(group="send")
    async def _send(self) -> None:
        self.workers.cancel_group(self, "verdicts")
        self.refresh_bindings()
        conversation = self.conversation
        with self.showing_problems():
            await save(self, conversation, lambda: conversation.send("\n".join(self._waiting)))
            self.redraw()
            if not self._has_worker("reply"):
                self._reply(None)

    def _answer_again(self, request: Request, origin: Origin) -> None:
        if self.replying:
            self.notify("A reply is still on its way. Wait for it, or stop it with escape.")
        elif selection := self.panes.transcript.selection:
            request = replace(request, turns=tuple(self.conversation.context(selection.position)))
            self._reply((selection.position, request, origin))

    @work(group="reply")
    async def _reply(self, again: tuple[int, Request, Origin] | None) -> None:
        """Answer a turn `again`, if asked, and then each post that waits."""
        self.workers.cancel_group(self, "verdicts")  # they must never delay a reply
        self._problem.display = False
        self.refresh_bindings()
        with self.showing_problems():
            if again:
                position, request, origin = again
                add = partial(self.conversation.add_reply, position, await self._generate(request), origin)
                turn = await save(self, self.conversation, add)
                self.panes.redraw()
                if not self._waiting:
                    self.panes.transcript.select(position, len(turn.answers) - 1)
            while self._waiting:
                await self._answer_next()
        self.refresh_bindings()

    async def _answer_next(self) -> None:
        conversation, settings, post = self.conversation, self.settings, self._waiting[0]
        turns = (*conversation.utterances()[: -2 if self.editing else None], post)
        reply = await self._generate(
            Request(turns, settings.system, Steering(lookback=settings.lookback), settings.decoding)
        )
        add = conversation.edit_last if self.editing else conversation.add_turn
        await save(self, conversation, lambda: add(post, reply))
        self.editing = False
        del self._waiting[0]
        self.redraw()

    async def _generate(self, request: Request) -> Reply:
        turns, system, steering, decoding = request.turns, request.system, request.steering, request.decoding
        with self.progress.showing("Replying"):
            return await in_background(
                lambda stop: self.engine.reply(turns, system, steering=steering, decoding=decoding, stop=stop)
            )

    def on_transcript_moved(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        """Once the screen is drawn, work out the verdicts that it lacks."""
        self.call_after_refresh(self._start_verdicts)

    def _start_verdicts(self) -> None:
        if self.screen.is_active and not self.replying and not self._has_worker("verdicts"):
            self._work_out_verdicts()

    @work(group="verdicts")
    async def _work_out_verdicts(self) -> None:
        await work_out_verdicts(self.engine, self.panes)

    def _has_worker(self, group: str) -> bool:
        workers = [worker for worker in self.workers if worker.node is self and worker.group == group]
        return any(not (worker.is_finished or worker.is_cancelled) for worker in workers)

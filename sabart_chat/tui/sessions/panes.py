"""The list of sessions, and the preview of the one under its cursor."""

import re
from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from sabart_chat.core.errors import SabartError
from sabart_chat.history.store import History, Session, local_time
from sabart_chat.history.transcript import transcript
from sabart_chat.tui.background import in_background
from sabart_chat.tui.sessions.transcript import transcript_view
from sabart_chat.tui.widgets.text import plain

PREVIEW_TURNS = 12
WORDS_BEFORE_MATCH = 2


class SessionList(OptionList):
    DEFAULT_CSS = """
    SessionList {
        height: 1fr;
        padding: 0;
        text-wrap: nowrap;
        text-overflow: ellipsis;
        & > .option-list--option { padding: 0 1; }
        &:nocolor > .option-list--option-highlighted { text-style: reverse; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select", "resume", tooltip="Resume the session")
    ]

    def __init__(self, current: int | None) -> None:
        super().__init__(classes="pane")
        self.border_title = "Sessions"
        self._current = current
        self._sessions: Sequence[Session] = ()

    @property
    def session(self) -> Session | None:
        return self._sessions[self.highlighted] if self._sessions and self.highlighted is not None else None

    def show(self, sessions: Sequence[Session], searched: str, *, more: bool, start: int | None) -> None:
        cursor = (self.highlighted or 0) if start is None else start
        self._sessions = sessions
        self.border_subtitle = f"{len(sessions):,}{'+' * more}"
        nothing = Option(plain("No session matches." if searched else "No sessions yet."), disabled=True)
        self.set_options([Option(self._entry(session, searched)) for session in sessions] or [nothing])
        if sessions:
            self.highlighted = min(cursor, len(sessions) - 1)

    def _entry(self, session: Session, searched: str) -> Content:
        when = "open now" if session.id == self._current else local_time(session.updated)
        lines = [plain(session.title, "bold"), plain(f"{when} · {session.length}", "$muted")]
        if session.match:
            lines.append(_excerpt(session.match.excerpt, searched))
        return Content("\n").join(lines)


def _excerpt(text: str, searched: str) -> Content:
    """Start just before the first match, so that a narrow list still shows it."""
    wanted = re.compile("|".join(map(re.escape, searched.split())), re.IGNORECASE)
    words = text.split()
    start = next((index for index, word in enumerate(words) if wanted.search(word)), 0) - WORDS_BEFORE_MATCH
    excerpt = plain("…" + " ".join(words[start:]) if start > 0 else text)
    return excerpt.highlight_regex(wanted, style="bold underline $accent")


class Preview(VerticalScroll):
    """A session's opening turns, or those from its match on."""

    DEFAULT_CSS = "Preview { padding: 0 0 0 1; scrollbar-gutter: stable; }"

    def __init__(self, history: History) -> None:
        super().__init__(classes="pane")
        self.border_title = "Preview"
        self._history = history
        self._text = Static()

    def compose(self) -> ComposeResult:
        yield self._text

    @work(exclusive=True)
    async def show(self, session: Session | None) -> None:
        self.border_subtitle = ""
        if session is None:
            self._text.update()
            return
        try:
            conversation = await in_background(lambda _: self._history.open(session.id))
        except SabartError as error:
            self._text.update(plain(str(error), "$error"))
            return
        total = len(conversation.turns)
        start = (session.match and session.match.turn) or 0
        end = min(start + PREVIEW_TURNS, total)
        if end - start < total:
            self.border_subtitle = f"{end - start} of {total:,} turns, from turn {start + 1:,}"
        lines = transcript(conversation.turns[start:end], conversation.unanswered if end == total else "")
        self._text.update(transcript_view(session, lines))
        self.scroll_home(animate=False)

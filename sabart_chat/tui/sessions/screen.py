"""Browse, search, resume, rename, export and delete logged sessions."""

from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import OptionList

from sabart_chat.history.conversation import Conversation
from sabart_chat.history.export import export
from sabart_chat.history.store import History
from sabart_chat.tui.background import in_background, reporting_errors
from sabart_chat.tui.page import Page
from sabart_chat.tui.sessions.panes import Preview, SessionList
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.dialogs import Confirm, LineInput, Prompt
from sabart_chat.tui.widgets.progress import ProgressFeed, ProgressLine

PAGE = 40


class SessionsScreen(Page[Conversation | None]):
    """Dismissed with the conversation to switch to, or None to stay in `current`."""

    HELP = """
    Every logged chat and comparison, the latest first. Search looks in names, messages, replies and notes, \
and the start of a word is enough.
    """
    DEFAULT_CSS = """
    SessionsScreen {
        #finder { width: 1fr; max-width: 64; }
        #search { height: 3; padding: 0 1; }
        Preview { width: 1fr; }
    }
    """
    AUTO_FOCUS = "SessionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+o", "back", "back", tooltip="Clear the search, or go back"),
        Binding("slash,ctrl+f", "search", "search", tooltip="Search the sessions"),
        Binding("down", "leave_search", show=False),
        Binding("r", "rename", "rename", tooltip="Rename the session"),
        Binding("e", "export", "export", tooltip="Export the session as Markdown or JSON Lines"),
        Binding("d,delete", "delete", "delete", tooltip="Erase the session for good"),
    ]

    def __init__(self, history: History, current: Conversation | None = None) -> None:
        super().__init__()
        self._history, self._current = history, current
        self._search = LineInput(placeholder="Search", id="search")
        self._search.compact = False
        self._list = SessionList(current.id if current else None)
        self._preview = Preview(history)
        self._progress = ProgressLine(ProgressFeed())
        self._limit = PAGE

    def compose(self) -> ComposeResult:
        yield TitleBar("History")
        with Horizontal():
            with Vertical(id="finder"):
                yield self._search.add_class("pane")
                yield self._list
            yield self._preview
        yield self._progress
        yield KeyBar("ctrl+q")

    def on_mount(self) -> None:
        self._find()

    def on_input_changed(self) -> None:
        self._limit = PAGE
        self._find(start=0)

    def on_input_submitted(self) -> None:
        self.action_leave_search()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._preview.show(self._list.session)
        if event.option_index == self._limit - 1:
            self._limit *= 2
            self._find()

    @work(exclusive=True, group="resume")
    async def on_option_list_option_selected(self) -> None:
        session, current = self._list.session, self._current
        if session is None or (current and current.id == session.id):
            self.dismiss(None)
            return
        log = current is None or current.logged
        with reporting_errors(self):
            self.dismiss(await in_background(lambda _: self._history.open(session.id, log=log)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("rename", "export", "delete") or self._list.session is not None

    def action_search(self) -> None:
        self._search.focus()

    def action_leave_search(self) -> None:
        self._list.focus()

    def action_back(self) -> None:
        if self._search.value or self._search.has_focus:
            self._search.clear()
            self.action_leave_search()
            return
        replacement = None
        with reporting_errors(self):
            if self._current and self._current.id and not self._history.has(self._current.id):
                replacement = self._history.new()
        self.dismiss(replacement)

    @work
    async def action_rename(self) -> None:
        if session := self._list.session:
            prompt = Prompt("Rename", session.title, "With no name, the first message is the title.")
            if (name := await self.app.push_screen_wait(prompt)) is not None:
                with reporting_errors(self):
                    await in_background(lambda _: self._history.rename(session.id, name))
                self._find()

    @work
    async def action_export(self) -> None:
        if not (session := self._list.session):
            return
        hint = "End the name in .md for Markdown, or in .jsonl for JSON Lines."
        if not (name := await self.app.push_screen_wait(Prompt("Export", f"session-{session.id}.md", hint))):
            return
        try:
            path = Path(name).expanduser().absolute()
            exists = path.exists()
        except (OSError, RuntimeError) as error:  # too long a name, or ~ for an unknown user
            self.notify(f"Cannot write {name}: {error}", severity="error")
            return
        if not exists or await self._confirmed(f"{path} exists. Replace it?", "Replace"):
            with reporting_errors(self):
                await in_background(lambda _: export(self._history, [session], path))
                self.notify(f"Wrote {path}")

    @work
    async def action_delete(self) -> None:
        session = self._list.session
        if session and await self._confirmed(f"Erase “{session.title}” for good?", "Delete"):
            with reporting_errors(self), self._progress.showing("Erasing"):
                await in_background(lambda _: self._history.delete(session.id))
            self._find()

    async def _confirmed(self, question: str, yes: str) -> bool | None:
        return await self.app.push_screen_wait(Confirm(question, yes))

    @work(exclusive=True, group="find")
    async def _find(self, start: int | None = None) -> None:
        """Fill the list. The cursor goes to `start`, or stays where it is."""
        text, limit, history = self._search.value.strip(), self._limit, self._history
        with reporting_errors(self):
            found = await in_background(
                lambda _: history.search(text, limit) if text else history.sessions(limit)
            )
            self._list.show(found, text, more=len(found) == limit, start=start)
            self._preview.show(self._list.session)
            self.refresh_bindings()

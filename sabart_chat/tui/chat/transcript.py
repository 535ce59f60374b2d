"""The conversation on screen. Only the turns in view are laid out, so its length costs nothing."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from sabart_chat.history.turn import Turn
from sabart_chat.tui.chat.turn_lines import answer_lines, post_lines, waiting_lines

_BLANK = Content("")
_ROOMY_HEIGHT = 22  # below it, no blank line parts a post from its reply
_WHEEL_LINES = 2


class Selection(NamedTuple):
    position: int
    answer: int


class Transcript(Widget, can_focus=True):
    """A block of lines for each turn, then for each post that waits. The view is held by its bottom edge."""

    DEFAULT_CSS = "Transcript { height: 1fr; padding-right: 1; text-wrap: nowrap; }"
    BINDING_GROUP_TITLE = "In the transcript (tab twice)"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "up,k",
            "step(-1)",
            "select",
            tooltip="Select a reply (also k and j)",
            key_display="↑ ↓",
            system=True,
        ),
        Binding("down,j", "step(1)", show=False),
        Binding("home,g", "jump(0)", show=False, tooltip="Go to the first turn", system=True),
        Binding("end,G", "jump(-1)", show=False, tooltip="Go to the last turn", system=True),
    ]

    class Moved(Message):
        """The selection or the view has changed."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.border_title = "Chat"
        self.turns: Sequence[Turn] = ()
        self.selection: Selection | None = None
        self._waiting: Sequence[str] = ()
        self._system = ""
        self._bottom = 0  # the block at the bottom edge
        self._below = 0  # how many of its lines lie beyond that edge

    def show(self, turns: Sequence[Turn], waiting: Sequence[str], system: str, *, to_end: bool) -> None:
        self.turns, self._waiting, self._system = turns, tuple(waiting), system
        if to_end or self._bottom > self._last_block:
            self.selection = Selection(len(turns) - 1, turns[-1].chosen) if turns else None
            self._bottom, self._below = self._last_block, 0
        self.scroll_lines(0)

    def select(self, position: int, answer: int | None = None) -> None:
        """Select a turn's reply, by default its chosen one, and bring it into view."""
        self.selection = Selection(position, self.turns[position].chosen if answer is None else answer)
        height = len(self._block(position))
        if sum(block == position for block, _ in self._window()) == height:
            return self.scroll_lines(0)
        going_up = position < self._bottom
        self._bottom, self._below = position, 0
        return self.scroll_lines(max(0, self.size.height - height) if going_up else 0)

    def in_view(self) -> list[Selection]:
        """The replies on screen, the latest first."""
        positions = dict.fromkeys(block for block, _ in reversed(self._window()) if block < len(self.turns))
        return [self._shown(position) for position in positions]

    def scroll_lines(self, down: int) -> None:
        self._move(down)
        self._move(self.size.height - len(self._window()))  # no gap at the top
        later = len(self.turns) - 1 - self._bottom
        dimmed = any(2 * block < self._first_read() for block, line in self._window()[:2] if line)
        unread = "dimmed: no longer read" if dimmed else ""
        self.border_subtitle = f"↓ {later:,} later" if later > 0 else unread
        self.refresh()
        self.post_message(self.Moved())

    def render(self) -> Content:
        return Content("\n").join(line for _, line in self._window())

    def action_step(self, step: int) -> None:
        if self.selection and 0 <= self.selection.position + step < len(self.turns):
            self.select(self.selection.position + step)

    def action_jump(self, position: int) -> None:
        if self.turns:
            self.select(position % len(self.turns))

    async def on_click(self, event: events.Click) -> None:
        window, offset = self._window(), event.get_content_offset(self)
        if (
            offset is not None
            and offset.y < len(window)
            and (position := window[offset.y][0]) < len(self.turns)
        ):
            self.select(*self._shown(position))
            if step := event.style.meta.get("flip"):
                await self.app.run_action(f"flip({step})", self.parent)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)

    def on_resize(self) -> None:
        self.scroll_lines(0)

    @property
    def _last_block(self) -> int:
        return len(self.turns) + len(self._waiting) - 1

    def _move(self, down: int) -> None:
        self._below -= down
        while self._bottom > 0 and self._below >= (height := len(self._block(self._bottom))):
            self._bottom, self._below = self._bottom - 1, self._below - height
        while self._below < 0 and self._bottom < self._last_block:
            self._bottom += 1
            self._below += len(self._block(self._bottom))
        self._below = max(0, min(self._below, len(self._block(self._bottom)) - 1))

    def _window(self) -> list[tuple[int, Content]]:
        """Each line in view, with its block."""
        rows: list[tuple[int, Content]] = []
        for block in range(self._bottom, -1, -1):
            rows[:0] = [(block, line) for line in self._block(block)]
            if len(rows) >= self.size.height + self._below:
                break
        end = len(rows) - self._below
        return rows[max(0, end - self.size.height) : end]

    def _block(self, position: int) -> list[Content]:
        if not 0 <= position <= self._last_block:
            return []
        width, gap = self.size.width, [_BLANK] * (self.size.height >= _ROOMY_HEIGHT)
        if (place := position - len(self.turns)) >= 0:
            reply = [] if place else gap + waiting_lines(width)
            return [_BLANK, *post_lines(self._waiting[place], None, width), *reply]
        turn, shown, first_read = self.turns[position], self._shown(position), self._first_read()
        selected = shown == self.selection
        return [
            _BLANK,
            *post_lines(turn.post, turn.answers[shown.answer].reply, width, 2 * position < first_read),
            *gap,
            *answer_lines(turn, shown.answer, self._system, width, 2 * position + 1 < first_read, selected),
        ]

    def _shown(self, position: int) -> Selection:
        if self.selection and self.selection.position == position:
            return self.selection
        return Selection(position, self.turns[position].chosen)

    def _first_read(self) -> int:
        """The first post or reply, counting both, that the model read for the selected reply."""
        for position in range(self.selection.position if self.selection else -1, -1, -1):
            reply = self.turns[position].answers[self._shown(position).answer].reply
            if not reply.guarded:
                return 2 * position + 1 - reply.reading.turns
        return 0

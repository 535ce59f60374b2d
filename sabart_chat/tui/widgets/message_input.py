"""Where a message is typed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from sabart_chat.core.request import MAX_TURN_CHARACTERS, check_turn
from sabart_chat.core.text import printable
from sabart_chat.tui.background import reporting_errors


class MessageInput(TextArea):
    """Grows with its text, keeps a paste as one unsent message, and recalls what was sent."""

    DEFAULT_CSS = """
    MessageInput {
        height: auto;
        max-height: 8;
        padding: 0 1;
        & .text-area--placeholder { color: $muted; }
    }
    """
    BINDING_GROUP_TITLE = "Typing"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", "send", tooltip="Send the message", system=True),
        # Most terminals send shift+enter as a plain enter.
        Binding("ctrl+j,shift+enter", "new_line", "new line", tooltip="Start a new line", system=True),
        Binding(
            "up",
            "cursor_up",
            "recall",
            show=False,
            tooltip="Recall earlier messages",
            key_display="↑ ↓",
            system=True,
        ),
    ]

    @dataclass
    class Submitted(Message):
        """A valid message, without surrounding whitespace. The input has been emptied."""

        text: str

    def __init__(self, placeholder: str = "Say something", sent: Iterable[str] = ()) -> None:
        super().__init__(placeholder=placeholder, highlight_cursor_line=False, classes="pane")
        self.cursor_blink = False
        self.remember(sent)

    def remember(self, sent: Iterable[str]) -> None:
        """Set what the up key recalls, oldest first."""
        self._drafts = [*sent, ""]
        self._position = len(self._drafts) - 1

    def put(self, text: str) -> None:
        """Replace what is typed, and move to its end."""
        self.text = printable(text)
        self.move_cursor(self.document.end)

    def give_back(self, text: str) -> None:
        """Return a message that got no reply, ahead of anything typed since."""
        self.put("\n".join(filter(None, [text, self.text])))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("select_line", "select_all")  # on f6 and f7: function keys belong to screens

    def on_key(self, event: events.Key) -> None:
        # Not left to the binding: bindings run later than the keys typed after them.
        new_line = self.action_new_line
        if action := {"enter": self.action_send, "ctrl+j": new_line, "shift+enter": new_line}.get(event.key):
            event.stop().prevent_default()
            action()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        if len(self.text) + len(event.text) > MAX_TURN_CHARACTERS:
            event.prevent_default()
            self.notify(f"Not pasted: a message holds {MAX_TURN_CHARACTERS:,} characters.", severity="error")
        else:
            event.text = printable("\n".join(event.text.splitlines()))

    def action_send(self) -> None:
        if self.text.strip():
            with reporting_errors(self):
                text = check_turn(self.text)
                self.remember([*(sent for sent in self._drafts[:-1] if sent != text), text])
                self.put("")
                self.post_message(self.Submitted(text))

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)

    def action_cursor_up(self, select: bool = False) -> None:
        if select or not (self.navigator.is_first_wrapped_line(self.cursor_location) and self._recall(-1)):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if select or not (self.navigator.is_last_wrapped_line(self.cursor_location) and self._recall(1)):
            super().action_cursor_down(select)

    def _recall(self, step: int) -> bool:
        if not 0 <= self._position + step < len(self._drafts):
            return False
        if self._position == len(self._drafts) - 1:
            self._drafts[-1] = self.text
        self._position += step
        self.put(self._drafts[self._position])
        return True

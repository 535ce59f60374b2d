"""Small questions. Escape, or a click outside, dismisses each with None."""

from collections.abc import Mapping
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from sabart_chat.core.text import printable
from sabart_chat.tui.page import Page
from sabart_chat.tui.widgets.text import plain

T = TypeVar("T")


class Dialog(ModalScreen[T | None], Page[T | None]):
    """A titled box over the screen. A subclass fills it in `body`."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 60%;
        & > #box {
            width: 72;
            max-width: 100%;
            height: auto;
            max-height: 100%;
            padding: 1 2;
            background: $surface;
            border: round $accent;
            border-title-style: bold;
            border-subtitle-color: $muted;
        }
        Input, Input:focus { background: $panel; }
        OptionList, OptionList:focus { background: $surface; background-tint: transparent; }
        .explanation { margin-bottom: 1; }
        .buttons { align-horizontal: right; margin-top: 1; }
        Button { margin-left: 2; background: $panel; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "cancel")]
    HINT = "enter confirm  esc cancel"

    def __init__(self, title: str) -> None:
        super().__init__()
        self._heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="box", can_focus=False) as box:
            box.border_title, box.border_subtitle = plain(self._heading), self.HINT
            yield from self.body()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss(None)


class Confirm(Dialog[bool]):
    """True for yes. No has the focus, so that a stray enter destroys nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "yes"),
        Binding("n", "dismiss(False)", "no"),
        Binding("left,right", "app.focus_next", show=False),
    ]
    AUTO_FOCUS = "#no"
    HINT = "y yes  n no"

    def __init__(self, question: str, yes: str = "Yes") -> None:
        super().__init__("Are you sure?")
        self._question, self._yes = question, yes

    def body(self) -> ComposeResult:
        yield Static(plain(self._question))
        with HorizontalGroup(classes="buttons"):
            yield Button(plain(self._yes), id="yes", compact=True)
            yield Button("Cancel", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")


class Prompt(Dialog[str]):
    """One line of text, without surrounding whitespace. It may be empty."""

    def __init__(self, title: str, value: str = "", explanation: str = "") -> None:
        super().__init__(title)
        self._value, self._explanation = value, explanation

    def body(self) -> ComposeResult:
        if self._explanation:
            yield Static(plain(self._explanation), classes="explanation muted")
        yield LineInput(self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Choose(Dialog[str]):
    """One of several names, each shown with its description."""

    def __init__(self, title: str, choices: Mapping[str, str], current: str | None = None) -> None:
        super().__init__(title)
        self._choices, self._current = choices, current

    def body(self) -> ComposeResult:
        yield choice_list(self._choices, self._current)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_id)


def choice_list(choices: Mapping[str, str], current: str | None) -> OptionList:
    """Names and their descriptions, with the cursor on `current`. An option's id is its name."""
    width = max(plain(name).cell_length for name in choices if choices[name]) + 2
    options = OptionList(compact=True)
    for name, description in choices.items():
        label = plain(name.ljust(width), "bold") + plain(description, "$muted")
        options.add_option(Option(label, id=name))
    options.highlighted = list(choices).index(current) if current and current in choices else 0
    return options


class LineInput(Input):
    """An `Input` that joins the lines of a paste, where Textual's keeps only the first."""

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        super().__init__(printable(value), placeholder, max_length=2_000, compact=True, id=id)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(" ".join(event.text.split()))

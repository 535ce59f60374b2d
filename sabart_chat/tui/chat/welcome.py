"""What an empty chat shows."""

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalGroup
from textual.widgets import OptionList, Static

from sabart_chat.tui.widgets.message_input import MessageInput
from sabart_chat.tui.widgets.text import plain

OPENERS = (
    "I have an exam tomorrow.",
    "I just bought a guitar.",
    "I love going to the library.",
    "I want to go camping.",
)


class Welcome(Vertical):
    DEFAULT_CSS = """
    Welcome {
        align: center middle;
        padding: 0 1;
        & > VerticalGroup { max-width: 52; }
        #what { text-style: bold; margin-bottom: 1; }
        OptionList, OptionList:focus { background: $background; background-tint: transparent; margin-top: 1; }
        OptionList:blur > .option-list--option-highlighted { background: transparent; }
    }
    """

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.border_title = "Chat"

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static("This is a small research model. It makes things up.", id="what")
            yield Static("Type below, or tab to an opener:", classes="muted")
            yield OptionList(*(plain("› ", "$accent") + opener for opener in OPENERS), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.post_message(MessageInput.Submitted(OPENERS[event.option_index]))

"""What an annotator reads, and agrees to, before the first item."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Static

from sabart_chat.studies.ballot import Rules
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.text import plain


class WelcomeScreen(Screen[bool]):
    """Dismissed with whether they agree. Someone who already has only reads it again."""

    DEFAULT_CSS = """
    WelcomeScreen {
        align-horizontal: center;
        .pane { max-width: 100; height: auto; max-height: 1fr; padding: 0 1; }
        .heading { color: $accent; text-style: bold; }
        .spaced { margin-top: 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "answer(True)", "I agree, start", tooltip="Agree to take part", priority=True),
        Binding("n,N", "answer(False)", "no, leave", tooltip="Leave, with nothing stored", priority=True),
        Binding("enter,escape", "resume", "carry on", tooltip="Go back to the items", priority=True),
    ]

    def __init__(self, rules: Rules, consented: bool) -> None:
        super().__init__()
        self._rules, self._consented = rules, consented

    def compose(self) -> ComposeResult:
        yield TitleBar("Which reply is better?")
        with VerticalScroll(classes="pane"):
            yield Static("What to do", classes="heading")
            yield Static(plain(self._rules.instructions))
            yield Static(plain("\n".join(f"• {c.question}" for c in self._rules.criteria)), classes="spaced")
            yield Static("Your consent", classes="heading spaced")
            yield Static(plain(self._rules.consent))
            if not self._consented:
                yield Static("Do you agree? Press y for yes, or n for no.", classes="heading spaced")
        yield KeyBar()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != ("answer" if self._consented else "resume")

    def action_answer(self, agreed: bool) -> None:
        self.dismiss(agreed)

    def action_resume(self) -> None:
        self.dismiss(True)

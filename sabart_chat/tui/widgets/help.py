"""The help of any screen, made from its `HELP` and its key bindings so that it cannot go stale."""

from inspect import cleandoc
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Static

from sabart_chat.tui.widgets.dialogs import Dialog
from sabart_chat.tui.widgets.text import plain


def described_keys(node: DOMNode) -> list[Binding]:
    """The bindings that our own classes give a node, with the first key of each action."""
    bindings: dict[str, Binding] = {}
    for owner in reversed(type(node).__mro__):
        if owner.__module__.startswith("sabart_chat."):
            for binding in Binding.make_bindings(vars(owner).get("BINDINGS", ())):
                if binding.tooltip or binding.description:
                    bindings.setdefault(binding.action, binding)
    return list(bindings.values())


class HelpScreen(Dialog[None]):
    DEFAULT_CSS = "HelpScreen > #box { width: 80; max-height: 96%; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1,q,question_mark", "dismiss", "close")]
    HINT = "↑ ↓ scroll  esc close"

    def __init__(self, subject: Screen[Any]) -> None:
        super().__init__("Help")
        self._subject = subject

    def on_mount(self) -> None:
        box = self.query_one("#box")
        box.can_focus = True
        box.focus()

    def body(self) -> ComposeResult:
        sections: dict[str, dict[str, Content]] = {}
        subject = self._subject
        for node in (subject.focused or subject, subject, *subject.query("*"), self.app):
            for binding in described_keys(node):
                title = node.BINDING_GROUP_TITLE or "Keys"
                key = self.app.get_key_display(binding)
                line = plain(f"{key:>9}  ", "bold") + plain(binding.tooltip or binding.description)
                sections.setdefault(title, {}).setdefault(key, line)
        parts = [plain(cleandoc(subject.HELP))] if subject.HELP else []
        for title, lines in sections.items():
            parts.append(Content("\n").join([plain(title, "bold $accent"), *lines.values()]))
        yield Static(Content("\n\n").join(parts))

"""The shell that every terminal interface starts from: themes, help, the palette and quitting."""

import gc
import os
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual import actions
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.screen import ModalScreen, Screen

from sabart_chat.core.errors import SabartError
from sabart_chat.core.text import printable
from sabart_chat.tui.background import still_working
from sabart_chat.tui.themes import DARK, LIGHT, THEMES, chosen_theme, remember_theme
from sabart_chat.tui.widgets.help import HelpScreen, described_keys


class SabartApp(App[Any]):
    """Shows `first`, and ends with its result when it is dismissed."""

    TITLE = "sabart-chat"
    CSS_PATH = "app.tcss"
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "ctrl+p", "command_palette", "commands", tooltip="Search all commands", priority=True, system=True
        ),
        Binding("ctrl+t", "toggle_theme", "theme", show=False, tooltip="Switch between light and dark"),
        Binding("f1", "help", "help", tooltip="Show the help"),
        Binding("ctrl+q", "quit", "quit", tooltip="Quit", priority=True),
        Binding("ctrl+c", "quit", show=False),  # unless there is a selection to copy
    ]

    def __init__(self, first: Screen[Any]) -> None:
        super().__init__()
        self._first = first
        self.animation_level = "none"
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = chosen_theme()

    def launch(self) -> Any:
        """Run until the user quits, and return the first screen's result."""
        if not sys.stdin.isatty():
            raise SabartError("This command needs a terminal. `sabart-chat --help` lists those for scripts.")
        if not sys.stderr.isatty():
            refusal = "This command draws on standard error. Run it without redirecting that."
            print(refusal)  # the error below goes where the screen would have gone
            raise SabartError(refusal)
        gc.freeze()  # or every full collection, and the exit, would walk all that was imported
        result = self.run()
        if still_working():
            # A download or native code cannot be interrupted, and may crash if Python shuts down
            # around it. Nothing is lost: every write is atomic.
            os._exit(self.return_code or 0)
        if self.return_code:
            raise SystemExit(self.return_code)
        return result

    def on_mount(self) -> None:
        self.push_screen(self._first, self.exit)
        if not self.is_headless:
            self.set_interval(1, _end_with_the_terminal)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Never markup, whatever a widget asks for: messages quote what users typed."""
        super().notify(printable(message), title=title, severity=severity, timeout=timeout, markup=False)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Every key that works now, but for `system` ones, which mean nothing away from the cursor."""
        for node in (screen, *screen.query("*"), self):
            for binding in described_keys(node):
                _, action, parameters = actions.parse(binding.action)
                if not binding.system and node.check_action(action, parameters):
                    title = f"{binding.tooltip or binding.description}  ({self.get_key_display(binding)})"
                    yield SystemCommand(title, "", partial(self.run_action, binding.action, node))

    def get_key_display(self, binding: Binding) -> str:
        return super().get_key_display(binding).replace("⏎", "enter")

    def action_toggle_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name
        remember_theme(self.theme)

    def action_help(self) -> None:
        if not isinstance(self.screen, ModalScreen):
            self.push_screen(HelpScreen(self.screen))


def _end_with_the_terminal() -> None:
    """Where a closed terminal sends no signal, as under nohup, Textual would read it for ever in a loop."""
    if not sys.stdin.isatty():
        os._exit(1)

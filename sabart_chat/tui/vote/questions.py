"""One row for each criterion, answered with one key."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from sabart_chat.studies.design import Criterion
from sabart_chat.studies.votes import CHOICES, Choice
from sabart_chat.tui.widgets.text import plain

LABELS: dict[Choice, str] = {"a": "A", "b": "B", "tie": "tie", "both-bad": "both bad"}


class Questions(Widget, can_focus=True):
    """Calls `on_choice(criterion, choice)`, and marks only what it is then given to `show`.

    A call and priority bindings, where messages would be usual: keys that arrive in one burst, as
    over a slow connection, must take effect in order, or a vote could land on the wrong item.
    """

    DEFAULT_CSS = "Questions { height: auto; padding: 0 1; }"
    ALLOW_SELECT = False
    BINDING_GROUP_TITLE = "Answers"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a,A", "choose('a')", "A", tooltip="Reply A is better", priority=True),
        Binding("b,B", "choose('b')", "B", tooltip="Reply B is better", priority=True),
        Binding("t,T", "choose('tie')", "tie", tooltip="They are equally good", priority=True),
        Binding("x,X", "choose('both-bad')", "both bad", tooltip="Both are bad", priority=True),
        Binding("up", "move(-1)", show=False, tooltip="The question above", priority=True),
        Binding("down", "move(1)", show=False, tooltip="The question below", priority=True),
    ]

    def __init__(
        self,
        criteria: Sequence[Criterion],
        on_choice: Callable[[str, Choice], None],
        choices: Sequence[Choice] = CHOICES,
    ) -> None:
        super().__init__()
        self.auto_links = False
        self._criteria, self._on_choice, self._choices = criteria, on_choice, choices
        self._chosen: Mapping[str, Choice] = {}
        self._row = 0

    def show(self, chosen: Mapping[str, Choice], after: str | None = None) -> None:
        """The cursor goes to the row `after` a criterion, or else to the first without an answer."""
        names = [criterion.name for criterion in self._criteria]
        unanswered = next((row for row, name in enumerate(names) if name not in chosen), 0)
        self._chosen, self._row = chosen, (names.index(after) + 1) % len(names) if after else unanswered
        self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or parameters[0] in self._choices

    def action_choose(self, choice: Choice) -> None:
        self._on_choice(self._criteria[self._row].name, choice)

    def action_move(self, step: int) -> None:
        self._row = (self._row + step) % len(self._criteria)
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 1 and "choice" in event.style.meta:  # a second click would hit the next item
            self._row = event.style.meta["row"]
            self.action_choose(event.style.meta["choice"])

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        return Content("\n").join(self._lines(self.size.width))

    def _lines(self, width: int) -> list[Content]:
        lines = []
        for row, criterion in enumerate(self._criteria):
            current = row == self._row and self.has_focus
            options = Content(" ").join(self._option(row, choice) for choice in self._choices)
            room = max(width - options.cell_length - 3, 10)
            wrapped = textwrap.wrap(criterion.question, room) or [""]
            first, *rest = (plain(line, "bold" if current else "") for line in wrapped)
            lines.append(
                plain("▶ " if current else "  ", "$accent") + first.truncate(room + 1, pad=True) + options
            )
            lines += [Content("  ") + line for line in rest]
        return lines

    def _option(self, row: int, choice: Choice) -> Content:
        chosen = self._chosen.get(self._criteria[row].name) == choice
        option = (
            plain(f"[{LABELS[choice]}]", "bold reverse $accent")
            if chosen
            else plain(f" {LABELS[choice]} ", "$muted")
        )
        return option.stylize(Style.from_meta({"row": row, "choice": choice}))

"""The list of one concept's facts."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sabart_chat.knowledge.base import Fact
from sabart_chat.tui.widgets.text import plain

PAGE = 200
"""A concept can have tens of thousands of facts, so they are listed as the cursor nears them."""


class FactList(OptionList):
    DEFAULT_CSS = "FactList { height: 1fr; max-height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,right", "select", "follow", tooltip="Go to the fact's other concept", system=True),
        Binding("left,backspace", "screen.back", "back", tooltip="Go back to the concept before"),
        Binding("a", "screen.add", "add", tooltip="Add a fact"),
        Binding("d,delete", "screen.remove", "remove", tooltip="Remove this fact", system=True),
        Binding("u", "screen.undo", "undo", tooltip="Put back the fact that was last removed"),
    ]

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.concept: str | None = None
        self._facts: Sequence[Fact] = ()

    @property
    def fact(self) -> Fact | None:
        """The one under the cursor."""
        return self._facts[self.highlighted] if self._facts and self.highlighted is not None else None

    def show(self, concept: str | None, facts: Sequence[Fact], cursor: int = 0) -> None:
        self.concept, self._facts = concept, facts
        self.border_title = plain(
            f"{concept} · {len(facts):,} fact{'s' * (len(facts) != 1)}" if concept else ""
        )
        self.border_subtitle = "● replies draw on it" if facts else ""
        self.clear_options()
        if facts:
            self._list_up_to(cursor + PAGE)
            self.highlighted = min(cursor, len(facts) - 1)
        else:
            self.add_option(Option(plain("No facts. To add one: enter, then a.", "$muted"), disabled=True))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._list_near(event.option_index)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._list_near(int(new_value) + self.size.height)

    def _list_near(self, row: int) -> None:
        if row + PAGE // 4 > self.option_count:
            self._list_up_to(row + PAGE)

    def _list_up_to(self, count: int) -> None:
        if more := self._facts[self.option_count : count]:
            self.add_options([self._line(fact) for fact in more])

    def _line(self, fact: Fact) -> Content:
        head, tail = (plain(end, "" if end == self.concept else "bold") for end in (fact.head, fact.tail))
        relation = str(fact.triple)[len(fact.head) : -len(fact.tail)]
        return Content.assemble(
            plain("● " if fact.retrieved else "  ", "$accent"),
            head,
            plain(relation, "$muted"),
            tail,
            plain("  yours" if fact.own else "", "$success"),
        )

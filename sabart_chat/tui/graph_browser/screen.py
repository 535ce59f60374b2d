"""Search a knowledge base, walk from concept to concept, and add or remove facts."""

import threading
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.base import Fact, KnowledgeBase
from sabart_chat.tui.background import in_background, reporting_errors
from sabart_chat.tui.graph_browser.facts import FactList
from sabart_chat.tui.page import Page
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.dialogs import LineInput, Prompt
from sabart_chat.tui.widgets.text import plain

ADD_EXAMPLE = "Write a head, a relation and a tail:\n  dog used for herding\n  Rex, afraid of, thunder"


class FactPrompt(Prompt):
    """Typing goes on after the text that it opens with."""

    def body(self) -> ComposeResult:
        for widget in super().body():
            if isinstance(widget, Input):
                widget.select_on_focus = False
            yield widget


class GraphBrowser(Page[None]):
    HELP = (
        "Type to search the knowledge base. A reply to a post that mentions a concept draws on the "
        "facts marked ●, which come first. A fact that you add is among them from the next reply on."
    )
    DEFAULT_CSS = """
    GraphBrowser {
        #finder { width: 1fr; max-width: 36; }
        FactList { width: 2fr; padding: 0 1; }
        #search, #concepts { background: $background; background-tint: transparent; padding: 0 1; }
        #search { margin-bottom: 1; }
        #concepts { height: 1fr; max-height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "search", tooltip="Search for a concept"),
        Binding("down", "step(1)", show=False, system=True),
        Binding("up", "step(-1)", show=False, system=True),
        Binding("escape", "dismiss", "close", tooltip="Close the knowledge base"),
    ]
    AUTO_FOCUS = ""

    def __init__(self, kb: KnowledgeBase, concept: str | None = None) -> None:
        super().__init__()
        self._kb, self._first = kb, concept
        self._search = LineInput(placeholder="Search…", id="search")
        self._concepts = OptionList(id="concepts", compact=True)
        self._concepts.can_focus = False  # the arrow keys reach it from the search box
        self._facts = FactList()
        self._trail: list[tuple[str, int]] = []
        """Each concept that was left by following a fact, with its cursor."""
        self._removed: list[Fact] = []
        self._searching = threading.Lock()

    def compose(self) -> ComposeResult:
        yield TitleBar(f"knowledge base {self._kb.name}")
        with Horizontal():
            with Vertical(id="finder", classes="pane") as finder:
                finder.border_title = "Concepts"
                yield self._search
                yield self._concepts
            yield self._facts
        yield KeyBar("slash")

    def on_mount(self) -> None:
        (self._facts if self._first else self._search).focus()
        self._find("", show=self._first)

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if self._search.has_focus:
            self._find(event.value)

    @on(Input.Submitted)
    def _submitted(self) -> None:
        self._facts.focus()

    @on(OptionList.OptionSelected, "#concepts")
    def _picked(self, event: OptionList.OptionSelected) -> None:
        self._start_at(event.option_id)

    @on(OptionList.OptionSelected, "FactList")
    def _followed(self, event: OptionList.OptionSelected) -> None:
        if (concept := self._facts.concept) and (fact := self._facts.fact):
            self._trail.append((concept, event.option_index))
            self._show(fact.triple.far_end(concept))

    def action_search(self) -> None:
        self._search.focus()

    def action_step(self, step: int) -> None:
        (self._concepts.action_cursor_down if step > 0 else self._concepts.action_cursor_up)()
        if option := self._concepts.highlighted_option:
            self._start_at(option.id)

    def action_back(self) -> None:
        if self._trail:
            self._show(*self._trail.pop())
        else:
            self.action_search()

    @work(exclusive=True, group="ask")
    async def action_add(self) -> None:
        text = f"{self._facts.concept or self._search.value.strip()} ".lstrip()
        explanation = ADD_EXAMPLE
        while typed := await self.app.push_screen_wait(FactPrompt("Add a fact", text, explanation)):
            try:
                added = await self._edit(self._kb.add, typed)
            except SabartError as error:  # ask again, so that what was typed is not lost
                text, explanation = typed, f"{error}\n\n{ADD_EXAMPLE}"
            else:
                self._changed("Added", added)
                return

    @work
    async def action_remove(self) -> None:
        with reporting_errors(self):
            if fact := self._facts.fact:
                await self._edit(self._kb.remove, fact.triple)
                self._removed.append(fact)
                self._changed("Removed", fact.triple, self._facts.highlighted or 0)

    @work
    async def action_undo(self) -> None:
        if not self._removed:
            self.notify("Nothing was removed here.")
            return
        with reporting_errors(self):
            fact = self._removed.pop()
            back = await self._edit(
                partial(self._kb.add, keep_harmful=True) if fact.own else self._kb.restore, fact.triple
            )
            self._changed("Put back", back, self._facts.highlighted or 0)

    async def _edit(self, edit: Callable[[Triple | str], Triple], fact: Triple | str) -> Triple:
        return await in_background(lambda _: edit(fact))

    def _changed(self, verb: str, triple: Triple, cursor: int = 0) -> None:
        self.notify(f"{verb}: {triple}")
        if self._facts.concept in (triple.head, triple.tail):
            self._show(self._facts.concept, cursor)
        else:
            self._show(triple.head)

    @work(exclusive=True, group="find")
    async def _find(self, text: str, show: str | None = None) -> None:
        with reporting_errors(self):
            found, near = await in_background(partial(self._look_for, text))
            self.query_one("#finder").border_title = (
                "Near matches" if near else "Concepts" if found else "No match"
            )
            self._concepts.set_options([Option(plain(name), id=name) for name in found or near])
            self._concepts.highlighted = 0 if found and not show else None
            self._start_at(show or next(iter(found), None))

    def _look_for(self, text: str, stop: threading.Event) -> tuple[list[str], list[str]]:
        """Matches, or else near ones. A miss scans the graph, so searches overtaken by typing are skipped."""
        with self._searching:
            found = [] if stop.is_set() else self._kb.search(text)
            return found, [] if found or stop.is_set() else self._kb.near_matches(text)

    def _start_at(self, concept: str | None) -> None:
        self._trail.clear()
        self._show(concept)

    @work(exclusive=True, group="show")
    async def _show(self, concept: str | None, cursor: int = 0) -> None:
        with reporting_errors(self):
            facts, stats = await in_background(lambda _: (self._kb.facts(concept or ""), self._kb.stats()))
            self._facts.show(concept, facts, cursor)
            self.query_one(TitleBar).detail = f"{stats.triples:,} triples"

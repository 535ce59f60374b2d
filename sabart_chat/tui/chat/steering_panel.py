"""The knowledge panel with the keys that change the knowledge behind its reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from msgspec.structs import replace
from textual.binding import Binding, BindingType
from textual.message import Message

from sabart_chat.core.graph import Triple
from sabart_chat.core.request import Steering
from sabart_chat.tui.widgets.dialogs import Prompt
from sabart_chat.tui.widgets.knowledge_panel import KnowledgePanel

LOOKBACK = 2  # the previous exchange

_EMPTY = """
The facts behind each reply appear here: a subgraph for each concept that you mention, \
and the weight that the model gave each triple.

Pin a triple or ban one, and watch the reply change."""


class SteeringPanel(KnowledgePanel):
    BINDING_GROUP_TITLE = "In the knowledge panel (tab)"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "p", "pin(True)", "pin", tooltip="Pin the triple: the reply must name its concept", system=True
        ),
        Binding("u", "pin(False)", show=False, tooltip="Pin the triple without forcing a word", system=True),
        Binding("x", "ban", "ban", tooltip="Ban the concept from the graph and the reply", system=True),
        Binding("d", "drop", "drop", tooltip="Drop the mention that brought this subgraph", system=True),
        Binding("P", "pin_typed", show=False, tooltip="Pin a concept or a triple that you type"),
        Binding("X", "ban_typed", show=False, tooltip="Ban a concept that you type"),
        Binding("a", "add", "add", tooltip="Add a mention that was missed"),
        Binding("l", "look_back", "look back", tooltip="Retrieve from the previous exchange too, or stop"),
        Binding("z", "unsteer", show=False, tooltip="Clear all pins, bans and changed mentions"),
    ]

    @dataclass
    class Steered(Message):
        steering: Steering

    def __init__(self) -> None:
        super().__init__(empty=_EMPTY, keys="tab steer")

    def on_focus(self) -> None:
        self.show_keys("p pin  x ban")

    def on_blur(self) -> None:
        self.show_keys("tab steer")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("pin", "ban", "drop", "select"):
            return self.picked is not None
        if action in ("pin_typed", "ban_typed", "add", "look_back", "unsteer"):
            return self.reply is not None and not self.reply.guarded
        return True

    def action_pin(self, force: bool) -> None:
        if self.picked and self.picked.triple:
            self._steer(pin=self.picked.triple, force=force)
        else:
            self.notify("Move to a triple to pin it.")

    def action_ban(self) -> None:
        if (pick := self.picked) and not pick.tail:
            self._ban(pick.triple.far_end(pick.concept) if pick.triple else pick.concept)

    def action_drop(self) -> None:
        if pick := self.picked:
            steering = self._steering
            self._steer(
                pin=self._pin_unless_it_names(pick.concept),
                add=_without(steering.add, pick.concept),
                drop=(*steering.drop, pick.concept),
            )

    def action_pin_typed(self) -> None:
        self._ask(
            "Pin",
            "A concept (surf) or a triple (beach UsedFor surf). The reply will name it.",
            lambda pin: self._steer(pin=pin, force=True, ban=_without(self._steering.ban, pin)),
        )

    def action_ban_typed(self) -> None:
        self._ask("Ban", "A concept. It leaves the graph, and the reply will not name it.", self._ban)

    def action_add(self) -> None:
        steering = self._steering
        self._ask(
            "Add a mention",
            "A concept whose subgraph to retrieve, as if the message named it.",
            lambda concept: self._steer(add=(*steering.add, concept), drop=_without(steering.drop, concept)),
        )

    def action_look_back(self) -> None:
        self._steer(lookback=0 if self._steering.lookback else LOOKBACK)

    def action_unsteer(self) -> None:
        self.post_message(self.Steered(Steering()))

    @property
    def _steering(self) -> Steering:
        return self.reply.steering if self.reply else Steering()

    def _steer(self, **changes: object) -> None:
        self.post_message(self.Steered(replace(self._steering, **changes)))

    def _ban(self, concept: str) -> None:
        self._steer(
            pin=self._pin_unless_it_names(concept), ban=(*_without(self._steering.ban, concept), concept)
        )

    def _pin_unless_it_names(self, concept: str) -> Triple | str | None:
        pinned = self.reply.pinned if self.reply else None
        return None if pinned and concept.lower() in (pinned.head, pinned.tail) else self._steering.pin

    def _ask(self, title: str, explanation: str, then: Callable[[str], None]) -> None:
        self.app.push_screen(
            Prompt(title, explanation=explanation), lambda text: then(text) if text else None
        )


def _without(concepts: tuple[str, ...], concept: str) -> tuple[str, ...]:
    return tuple(other for other in concepts if other.lower() != concept.lower())

"""How the next replies are made, and the dialog that changes it."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Input, Label, OptionList, Static

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.request import STRATEGIES, Decoding
from sabart_chat.core.variants import DEFAULT_VARIANT, VARIANTS
from sabart_chat.tui.widgets.dialogs import Dialog, LineInput, choice_list
from sabart_chat.tui.widgets.text import plain

MAX_LOOKBACK = 10

_NUMBERS = {
    "beams": "the width of beam search",
    "min_tokens": "the shortest reply",
    "max_tokens": "the longest reply",
    "temperature": "for sampling and retries",
    "top_p": "for sampling and retries",
    "seed": "for sampling and retries",
    "lookback": "earlier turns that retrieval reads",
}


class Settings(Struct, frozen=True):
    system: str = DEFAULT_VARIANT
    decoding: Decoding = Decoding()
    lookback: int = 0

    def summary(self) -> str:
        """The system, and what departs from the defaults enough to be worth a reminder."""
        parts = [self.system]
        if self.decoding.strategy != Decoding().strategy:
            parts.append(self.decoding.strategy)
        if self.lookback:
            parts.append(f"lookback {self.lookback}")
        return " · ".join(parts)


def offered_systems(first: str) -> dict[str, str]:
    """`first`, then each variant that the shipped checkpoint has, with its description."""
    shipped = Checkpoint.open(shipped_checkpoint()).config.variants
    return {first: "", **{name: variant.summary for name, variant in VARIANTS.items() if name in shipped}}


class SettingsDialog(Dialog[Settings]):
    DEFAULT_CSS = """
    SettingsDialog {
        OptionList { margin-bottom: 1; }
        .name { width: 13; text-style: bold; }
        LineInput { width: 12; margin-right: 2; }
        #problem { color: $error; margin-top: 1; }
    }
    """
    HINT = "tab next  enter apply  esc cancel"

    def __init__(self, settings: Settings) -> None:
        super().__init__("Decoding settings")
        self._settings = settings
        self._values = {name: getattr(settings.decoding, name, settings.lookback) for name in _NUMBERS}

    def body(self) -> ComposeResult:
        yield choice_list(STRATEGIES, self._settings.decoding.strategy)
        for name, meaning in _NUMBERS.items():
            with HorizontalGroup():
                yield Label(_label(name), classes="name")
                yield LineInput(str(self._values[name]), id=name)
                yield Label(meaning, classes="muted")
        yield Static(id="problem")

    def on_option_list_option_selected(self) -> None:
        self.on_input_submitted()

    def on_input_submitted(self) -> None:
        try:
            self.dismiss(self._read())
        except SabartError as error:
            self.query_one("#problem", Static).update(plain(str(error)))

    def _read(self) -> Settings:
        numbers: dict[str, Any] = {}
        for name, old in self._values.items():
            try:
                numbers[name] = type(old)(self.query_one(f"#{name}", Input).value)
            except ValueError:
                raise SabartError(
                    f"{_label(name)} must be a {'whole ' * isinstance(old, int)}number."
                ) from None
        if not 0 <= (lookback := numbers.pop("lookback")) <= MAX_LOOKBACK:
            raise SabartError(f"Lookback must be from 0 to {MAX_LOOKBACK}.")
        strategy = list(STRATEGIES)[self.query_one(OptionList).highlighted or 0]
        return replace(self._settings, decoding=Decoding(strategy, **numbers), lookback=lookback)


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()

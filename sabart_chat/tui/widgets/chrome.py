"""The lines above and below every screen."""

from textual.binding import Binding
from textual.content import Content
from textual.reactive import reactive
from textual.style import Style
from textual.widget import Widget

from sabart_chat.tui.widgets.text import plain

_GAP = Content("  ")


class TitleBar(Widget):
    """The product's name and `subject` on the left, and `detail` on the right."""

    DEFAULT_CSS = "TitleBar { dock: top; height: 1; padding: 0 1; }"
    ALLOW_SELECT = False

    subject = reactive("")
    detail = reactive("")

    def __init__(self, subject: str = "", detail: str = "") -> None:
        super().__init__()
        self.subject, self.detail = subject, detail

    def render(self) -> Content:
        left = plain(self.app.title, "bold $accent")
        if self.subject:
            left += plain(" · ", "$muted") + plain(" ".join(self.subject.split()))
        right = plain(f" {self.detail}", "$muted").truncate(self.size.width // 2, ellipsis=True)
        return left.truncate(self.size.width - right.cell_length, ellipsis=True, pad=True) + right


class KeyBar(Widget):
    """The keys that work now, each clickable. Unlike Textual's footer, it never cuts one in half.

    Where they do not fit, the `spare` keys go first, then the last ones before help and quit.
    """

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; padding: 0 1; text-wrap: nowrap; }"
    ALLOW_SELECT = False

    def __init__(self, *spare: str) -> None:
        super().__init__()
        self.auto_links = False
        self._spare = ("ctrl+p", *spare)

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        shown: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show and active.enabled:
                shown.setdefault(active.binding.action, active.binding)
        bindings = sorted(shown.values(), key=lambda binding: binding.key == "ctrl+q")
        hints = {binding.key: self._hint(binding) for binding in bindings}
        for key in (*self._spare, *reversed([key for key in hints if key not in ("f1", "ctrl+q")])):
            if _GAP.join(hints.values()).cell_length <= self.size.width:
                break
            hints.pop(key, None)
        return _GAP.join(hints.values())

    def _hint(self, binding: Binding) -> Content:
        hint = plain(self.app.get_key_display(binding), "bold") + plain(f" {binding.description}", "$muted")
        return hint.stylize(Style.from_meta({"@click": f"app.simulate_key({binding.key!r})"}))

"""What taking each part of the knowledge away does to the reply, beside the attention that it had."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sabart_chat.core.explanation import WITHHELD, Effect, Explanation
from sabart_chat.core.reply import Reply
from sabart_chat.core.text import printable
from sabart_chat.tui.widgets.bars import percent

BAR_CELLS = 5
SMALLEST_SCALE_NATS = 2.0  # so that a trifling effect gets a trifling bar, even if it is the largest


def effects_view(reply: Reply, explanation: Explanation) -> RenderableType:
    effects = explanation.effects
    if not effects:
        return Text("This reply was given no knowledge, so there is none to take away.")
    scale = max(SMALLEST_SCALE_NATS, *(abs(effect.log_prob_drop) for effect in effects))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("Without", max_width=24, overflow="fold")
    table.add_column("Attention", justify="right", no_wrap=True)
    table.add_column("Drop", justify="right", no_wrap=True)
    table.add_column(min_width=BAR_CELLS, no_wrap=True)
    table.add_column("The bot would have said", overflow="fold")
    remarks = {reply.text: "the same", WITHHELD: WITHHELD}
    for effect in effects:
        said = effect.reply_without
        table.add_row(
            Text(_name(effect, "◆" if reply.pinned else "★")),
            Text("–" if effect.attention is None else percent(effect.attention)),
            Text(f"{effect.log_prob_drop:+z.2f}"),
            _bar(effect.log_prob_drop / scale),
            Text(remarks[said], "dim") if said in remarks else Text(printable(said)),
        )
    note = (
        f"Drop is how far the reply's log-probability ({explanation.log_prob:.2f} nats) falls without that "
        "part; below zero (░), the reply is likelier without it. Drops do not add up: parts can stand in "
        "for each other."
    )
    if any(appearance.forced for appearance in reply.appearances):
        note += " This reply was forced to name a concept, so its wording is not all the model's choice."
    return Group(table, Text(note, "dim"))


def _name(effect: Effect, mark: str) -> str:
    label = printable(effect.label)
    return {"subgraph": f"subgraph {label}", "focus": f"{mark} {label}", "graph": "the whole graph"}[
        effect.kind
    ]


def _bar(share: float) -> Text:
    return Text(("█" if share > 0 else "░") * round(abs(share) * BAR_CELLS), "cyan")

"""The evidence on one reply, as Rich renderables that read well without colour."""

from rich.console import Group, RenderableType
from rich.text import Text

from sabart_chat.core.explanation import Explanation
from sabart_chat.core.reply import Reply
from sabart_chat.tui.explain.effects import effects_view
from sabart_chat.tui.explain.heat_map import HeatMap
from sabart_chat.tui.explain.pseudo_graph import pseudo_graph_view


def explanation_views(reply: Reply, explanation: Explanation) -> list[RenderableType]:
    """The causal effects, which are the strongest evidence, then the heat map and the pseudo graph."""
    if reply.guarded:
        return [Text("This is a fixed answer, not the model's, so no knowledge lies behind it.")]
    sections = {
        "What changes without the knowledge": effects_view(reply, explanation),
        "Where the decoder looked": HeatMap(explanation),
        "The pseudo graph": pseudo_graph_view(reply),
    }
    return [Group(Text(title, "bold underline"), view, Text()) for title, view in sections.items()]

"""The paper's Figure 2(c): triples feed their subgraph's node, and subgraphs feed the root."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from sabart_chat.core.reply import Reply, WeightedSubgraph
from sabart_chat.core.text import printable
from sabart_chat.tui.widgets.knowledge_notes import caveat, headline, heaviest_first, star, tick

TRIPLES_SHOWN = 4
CONCEPT_CELLS = 14
EDGE_CELLS = 8
HEAVY, LIGHT = 0.25, 0.05


def pseudo_graph_view(reply: Reply) -> RenderableType:
    if not reply.subgraphs:
        return Text(headline(reply) or "")
    weighted = reply.subgraphs[0].weight is not None
    subgraphs = heaviest_first(reply.subgraphs)
    width = min(max(Text(printable(subgraph.concept)).cell_len for subgraph in subgraphs), CONCEPT_CELLS)
    branches = [(subgraph.weight, _subgraph(reply, subgraph, width)) for subgraph in subgraphs]
    lines = _fan(Text("(root)" if weighted else "(mean)", "bold"), branches)
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(*lines, Text(_note(reply, weighted), "dim"))


def _subgraph(reply: Reply, subgraph: WeightedSubgraph, width: int) -> list[Text]:
    leaves: list[tuple[float | None, list[Text]]] = []
    rest = []
    for rank, each in enumerate(heaviest_first(subgraph.triples)):
        starred, ticked = star(reply, each.triple), tick(reply, subgraph.concept, each.triple)
        if rank < TRIPLES_SHOWN or starred or ticked:
            label = " ".join(filter(None, (starred, printable(str(each.triple)), ticked)))
            leaves.append((each.weight, [Text(f" {label}", "bold" if starred else "")]))
        else:
            rest.append(each)
    if rest:
        total = None if subgraph.weight is None else sum(each.weight or 0 for each in rest)
        leaves.append((total, [Text(f" {len(rest)} more", "dim")]))
    concept = Text(printable(subgraph.concept), "bold")
    concept.truncate(width, overflow="ellipsis")
    return _fan(Text.assemble("(", concept, ")", "─" * (width - concept.cell_len)), leaves)


def _fan(node: Text, branches: Sequence[tuple[float | None, list[Text]]]) -> list[Text]:
    """`node` at the top left, with an edge to the first line of each branch."""
    lines: list[Text] = []
    indent = " " * (node.cell_len + 1)
    for index, (weight, (first, *others)) in enumerate(branches):
        last = index == len(branches) - 1
        joint = ("──" if last else "─┬") if index == 0 else indent + ("└" if last else "├")
        lines.append(Text.assemble(node if index == 0 else "", joint, _edge(weight), first))
        lines += [Text.assemble(indent, " " if last else "│", " " * EDGE_CELLS, line) for line in others]
    return lines or [node]


def _edge(weight: float | None) -> Text:
    if weight is None:
        return Text("─" * EDGE_CELLS)
    stroke, style = ("━", "bold cyan") if weight >= HEAVY else ("─", "") if weight >= LIGHT else ("╌", "dim")
    return Text(f"{weight:.0%}{stroke * 2}".rjust(EDGE_CELLS, stroke), style)


def _note(reply: Reply, weighted: bool) -> str:
    chance = reply.no_triple_chance
    sentences = (
        headline(reply),
        chance is not None and f"The chance that no triple applies is {chance:.0%}.",
        weighted
        and "An edge is a subgraph's share of the root (Eq. 18), or a triple's of its subgraph (Eq. 13).",
        "◆ is pinned." if reply.pinned else reply.focus and "★ is the focus.",
        reply.used and "✓ marks a word that appears in the reply.",
        caveat(reply),
    )
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))

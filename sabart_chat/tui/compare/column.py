"""What one system's column says, laid out to a width."""

from collections.abc import Sequence

from textual.content import Content, Span

from sabart_chat.core.reply import Reply, WeightedSubgraph
from sabart_chat.core.variants import VARIANTS
from sabart_chat.history import differences
from sabart_chat.tui.widgets.bars import bar, percent
from sabart_chat.tui.widgets.knowledge_notes import passed_over, star
from sabart_chat.tui.widgets.text import Colours, plain, reply_text

Block = list[Content]
"""Lines that fit the column. Blocks of a kind start on the same row in every column."""

TRIPLE_CELLS = 34  # what most triples and their number need
SHORTEST_BAR, LONGEST_BAR = 5, 16
# Which subgraph, by rank, gets each further row that fits. The first two rows are always shown.
GROWTH = (0, 0, 1, 2, 1, 0, 2, 3, 3, 0, 1, 2, 4, 4, 0, 1, 3, 5, 5, 0, 1, 2, 6, 6, 7, 7)


def asked_with(reply: Reply) -> str:
    """What every column of a turn was asked with."""
    pin, bans = reply.steering.pin, reply.steering.ban
    steered = [f"◆ {pin}"] * bool(pin) + [f"without {', '.join(bans)}"] * bool(bans)
    return " · ".join([*steered, f"{reply.decoding.strategy} decoding"])


def heading(name: str, width: int, *, current: bool) -> Block:
    mark = plain("● " if current else "○ ", "$accent" if current else "$muted")
    return _hanging(mark, plain(name, "bold $accent" if current else "bold"), width)


def rule(width: int, *, current: bool = False) -> Block:
    return [plain("━" * width, "$accent") if current else plain("─" * width, "$faint")]


def said(
    reply: Reply, spans: Sequence[differences.Span], twin: str | None, colours: Colours, width: int
) -> Block:
    """The reply with its differing words marked, and the earlier column that says the same, if one does."""
    marks = [Span(start, end, "underline on $cursor") for start, end in spans]
    lines = plain("The app, not the model:", "bold $warning").wrap(width) if reply.guarded else []
    lines += reply_text(reply, colours).add_spans(marks).wrap(width)
    if twin:
        wordy = plain(f"= same as {twin}", "bold $success")
        lines += (wordy if wordy.cell_length <= width else plain(f"= {twin}", "bold $success")).wrap(width)
    return lines


def knowledge(reply: Reply, colours: Colours, width: int, height: int) -> Block:
    """The concepts that appear, then as many of the heaviest subgraphs and triples as fit."""
    top = _appearing(reply, colours, width)
    if remark := _remark(reply):
        top += plain(remark, "italic $muted").wrap(width)
    ranked = sorted(
        reply.subgraphs, key=lambda each: (reply.focus not in each.subgraph.triples, -(each.weight or 0))
    )
    # Each subgraph is its own row, then one for each of its triples.
    rows = [_subgraph(reply, subgraph, colours[subgraph.concept], width) for subgraph in ranked]
    shown = [0] * len(rows)
    room = height - len(top)
    for step, index in enumerate(index for index in GROWTH if index < len(rows)):
        if shown[index] < len(rows[index]):
            room -= len(rows[index][shown[index]])
            if room < 0 and step > 1:
                break
            shown[index] += 1
    return top + [
        line for each, count in zip(rows, shown, strict=True) for row in each[:count] for line in row
    ]


def _appearing(reply: Reply, colours: Colours, width: int) -> Block:
    words = {
        each.concept: plain(each.concept + " (forced)" * each.forced, colours.get(each.subgraph, ""))
        for each in reply.appearances
    }
    return _hanging(plain("✓ ", "bold"), Content(", ").join(words.values()), width) if words else []


def _remark(reply: Reply) -> str:
    variant = VARIANTS[reply.variant]
    if reply.guarded:
        return "a fixed answer"
    if not variant.uses_graph:
        return "reads no graph" + ", so the pin has no effect" * bool(reply.steering.pin)
    if not reply.subgraphs:
        return "no known concept"
    if not variant.dynamic:
        return "no attention"
    return "no focus" if passed_over(reply) else ""


def _subgraph(reply: Reply, subgraph: WeightedSubgraph, colour: str, width: int) -> list[Block]:
    ink = "$muted" if passed_over(reply) else colour
    cells = min(width - TRIPLE_CELLS, LONGEST_BAR)
    # A concept is short, so it has room for a bar where its triples have none.
    weight = _weight(subgraph.weight, ink, max(cells, min(width - 19, SHORTEST_BAR)))
    rows = [_row(Content(), plain(subgraph.concept, f"bold {colour}"), weight, width)]
    ranked = sorted(subgraph.triples, key=lambda each: (each.triple != reply.focus, -(each.weight or 0)))
    for each in ranked[: GROWTH.count(0) - 1]:
        lead = plain(f"{star(reply, each.triple) or '·'} ", colour)
        rows.append(_row(lead, plain(str(each.triple)), _weight(each.weight, f"{ink} 55%", cells), width))
    return rows


def _weight(weight: float | None, ink: str, cells: int) -> Content:
    if weight is None:
        return Content()
    if cells < SHORTEST_BAR:
        return plain(f" {percent(weight).strip()}", "$muted")
    return plain(f" {bar(weight, cells)} ", ink) + plain(percent(weight), "$muted")


def _row(lead: Content, label: Content, right: Content, width: int) -> Block:
    """`right` ends the last line. The label keeps clear of it, unless that would cost a line."""
    clear = _hanging(lead, label, width - right.cell_length)
    full = _hanging(lead, label, width)
    if full[-1].cell_length + right.cell_length > width:
        full.append(Content())
    *above, last = min(clear, full, key=len)
    return [*above, last.truncate(width - right.cell_length, pad=True) + right]


def _hanging(lead: Content, text: Content, width: int) -> Block:
    first, *rest = (line.rstrip() for line in text.wrap(max(1, width - lead.cell_length)))
    return [lead + first, *(line.pad_left(lead.cell_length) for line in rest)]

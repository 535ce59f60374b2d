"""Posts and replies as coloured text. Nothing here is ever read as markup."""

from textual.content import Content, Span

from sabart_chat.core.reply import Reply
from sabart_chat.core.text import printable
from sabart_chat.tui.themes import SUBGRAPH_COLOURS


def plain(text: str, style: str = "") -> Content:
    """Anyone's text, safe to hand to any widget."""
    return Content.styled(printable(text), style) if style else Content(printable(text))


def subgraph_colours(reply: Reply) -> dict[str, str]:
    """The colour that a mention, its subgraph and the words that name its neighbours share."""
    return {
        subgraph.concept: f"$subgraph-{index % SUBGRAPH_COLOURS}"
        for index, subgraph in enumerate(reply.subgraphs)
    }


def post_text(post: str, reply: Reply) -> Content:
    """The post that `reply` answers, with its mentions coloured and any part that was not read dimmed."""
    colours = subgraph_colours(reply)
    spans = [
        Span(m.start, m.end, f"bold {colours[m.concept]}") for m in reply.mentions if m.concept in colours
    ]
    if unread := reply.reading.post_start:
        spans.append(Span(0, unread, "italic $muted"))
    return plain(post.strip()).add_spans(spans)


def reply_text(reply: Reply) -> Content:
    """The reply, with the concepts that appear coloured and a forced one underlined."""
    colours = subgraph_colours(reply)
    return plain(reply.text).add_spans(
        [
            Span(word.start, word.end, f"bold {'underline' * word.forced} {colours.get(word.subgraph, '')}")
            for word in reply.appearances
        ]
    )

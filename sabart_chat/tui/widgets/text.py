"""Posts and replies as coloured text. Nothing here is ever read as markup."""

from textual.content import Content, Span

from sabart_chat.core.reply import Reply
from sabart_chat.core.text import printable
from sabart_chat.tui.themes import SUBGRAPH_COLOURS

Colours = dict[str, str]
"""By concept."""


def plain(text: str, style: str = "") -> Content:
    """Anyone's text, safe to hand to any widget."""
    return Content.styled(printable(text), style) if style else Content(printable(text))


def subgraph_colours(*replies: Reply) -> Colours:
    """The colour that a mention, its subgraph and the words that name its neighbours share.

    Replies that stand side by side share them too, although a pin leaves some with a single subgraph.
    """
    fullest_first = sorted(replies, key=lambda reply: -len(reply.subgraphs))
    concepts = dict.fromkeys(subgraph.concept for reply in fullest_first for subgraph in reply.subgraphs)
    return {concept: f"$subgraph-{index % SUBGRAPH_COLOURS}" for index, concept in enumerate(concepts)}


def post_text(post: str, reply: Reply) -> Content:
    """The post that `reply` answers, with its mentions coloured and any part that was not read dimmed."""
    colours = subgraph_colours(reply)
    spans = [
        Span(m.start, m.end, f"bold {colours[m.concept]}") for m in reply.mentions if m.concept in colours
    ]
    if unread := reply.reading.post_start:
        spans.append(Span(0, unread, "italic $muted"))
    return plain(post.strip()).add_spans(spans)


def reply_text(reply: Reply, colours: Colours | None = None) -> Content:
    """The reply, with the concepts that appear coloured and a forced one underlined."""
    colours = colours or subgraph_colours(reply)
    return plain(reply.text).add_spans(
        [
            Span(word.start, word.end, f"bold {'underline' * word.forced} {colours.get(word.subgraph, '')}")
            for word in reply.appearances
        ]
    )

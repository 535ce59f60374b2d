"""One turn, laid out as lines of the transcript."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from textual.content import Content
from textual.style import Style

from sabart_chat.core.reply import Reply
from sabart_chat.history.turn import Answer, Turn
from sabart_chat.tui.widgets.text import plain, post_text, reply_text

_INDENT = 6  # the selection mark, a three-letter speaker and two spaces
_QUOTED_WORDS = 5


@lru_cache(maxsize=128)
def post_lines(post: str, reply: Reply | None, width: int, dimmed: bool = False) -> list[Content]:
    """A post, which has no `reply` while it waits."""
    paragraphs = [post_text(post, reply) if reply else plain(post)]
    if reply and reply.reading.post_start:
        opening = " ".join(post[reply.reading.post_start :].split()[:_QUOTED_WORDS])[:40]
        paragraphs.append(plain(f"Too long: the model read only the end, from “{opening}…”", "$warning"))
    return _speech(plain("you", "bold $muted"), paragraphs, width, dimmed)


@lru_cache(maxsize=128)
def answer_lines(
    turn: Turn, shown: int, system: str, width: int, dimmed: bool, selected: bool
) -> list[Content]:
    """One of a turn's replies and what is known about it. It names its system unless that is `system`."""
    answer = turn.answers[shown]
    reply = answer.reply
    paragraphs = [
        reply_text(reply),
        *(plain(notice, "$warning") for notice in reply.notices),
        *_in_lines(_details(turn, shown, system), width - _INDENT),
        *_knowledge_verdict(answer),
        *([plain("✎ ", "$warning") + plain(answer.note, "italic")] if answer.note else []),
    ]
    speaker = plain("app", "bold $warning") if reply.guarded else plain("bot", "bold $accent")
    return _speech(speaker, paragraphs, width, dimmed, selected)


def waiting_lines(width: int) -> list[Content]:
    return _speech(plain("bot", "bold $accent"), [plain("…", "$muted")], width)


def _details(turn: Turn, shown: int, system: str) -> Iterator[Content]:
    answer = turn.answers[shown]
    reply, steering = answer.reply, answer.reply.steering
    if len(turn.answers) > 1:
        yield _flipper("‹ ", -1) + plain(f"{shown + 1}/{len(turn.answers)}", "bold") + _flipper(" ›", 1)
    if shown != turn.chosen:
        yield plain(f"the chat went on from reply {turn.chosen + 1}", "$warning")
    if answer.flagged:
        yield plain("⚑ flagged", "$error")
    if reply.guarded:
        yield plain("a fixed answer from the application, not the model")
        return
    if reply.pinned:
        yield plain(f"◆ pinned {reply.pinned}{'' if steering.force else ' (unforced)'}")
    elif reply.focus:
        yield plain(f"★ {reply.focus}")
    forced = [reply.text[word.start : word.end] for word in reply.appearances if word.forced]
    changes = {"forced": forced, "banned": steering.ban, "added": steering.add, "dropped": steering.drop}
    yield from (plain(f"{change}: {', '.join(words)}") for change, words in changes.items() if words)
    if steering.lookback:
        yield plain("looked back")
    if reply.system != system:
        yield plain(reply.system)
    if reply.decoding.strategy == "sample":
        yield plain("sampled")
    yield plain(f"{reply.seconds:.2f} s")


def _in_lines(details: Iterable[Content], width: int) -> list[Content]:
    """Joined by dots, with line breaks between details rather than inside them."""
    lines: list[Content] = []
    for detail in details:
        if lines and lines[-1].cell_length + 3 + detail.cell_length <= width:
            lines[-1] += " · " + detail
        else:
            lines.append(detail)
    return [line.stylize_before("$muted") for line in lines]


def _flipper(arrow: str, step: int) -> Content:
    return plain(arrow, "$accent").stylize(Style.from_meta({"flip": step}))


def _knowledge_verdict(answer: Answer) -> Iterator[Content]:
    if answer.reply.guarded:
        return
    if not answer.reply.subgraphs:
        yield plain("= made without knowledge", "$muted")
    elif answer.without_knowledge is None:
        yield plain("? without knowledge: …", "$muted")  # holds the line, so that nothing jumps
    elif answer.without_knowledge == answer.reply.text:
        yield plain("= the same without knowledge", "$muted")
    else:
        yield plain("≠ without knowledge: ", "$muted") + plain(answer.without_knowledge, "italic $muted")


def _speech(
    speaker: Content, paragraphs: list[Content], width: int, dimmed: bool = False, selected: bool = False
) -> list[Content]:
    lines = [line for text in paragraphs for line in text.wrap(max(8, width - _INDENT))]
    lines = [speaker + "  " + lines[0], *(line.pad_left(_INDENT - 1) for line in lines[1:])]
    mark = plain("▎", "$accent") if selected else plain(" ")
    return [mark + (line.stylize("dim") if dimmed else line) for line in lines]

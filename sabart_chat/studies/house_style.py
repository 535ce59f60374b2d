"""One typography for every reply, so that spacing, capitals or markup cannot give a system away."""

import re
import unicodedata

from sabart_chat.core.dialogues.spacing import detokenise
from sabart_chat.core.text import printable

NO_REPLY = "(no reply)"

_PLAIN_MARKS = str.maketrans("‘’“”", "''\"\"")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
_RULES = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"</?s>|<pad>|<\|endoftext\|>|__(?:start|end|null)__|[\u200b\ufeff]", " "),
        (r"^[ \t]*(?:#{1,6}|[-*•>])[ \t]+", ""),  # Markdown headings, bullets and quotations
        (r"(?<!\w)(\*{1,3}|_{1,3}|`)(\w[^*_`\n]{0,500})\1(?!\w)", r"\2"),  # Markdown emphasis
        (r"\s+", " "),
        (r" ?(?:—|--) ?| – ", " - "),
        (r'" ?([^"]*?) ?"', r'"\1"'),
    )
]


def tidy(text: str) -> str:
    """One line of plain text, with ordinary spacing and straight quotes."""
    text = printable(_COLOUR_CODES.sub("", unicodedata.normalize("NFKC", text))).translate(_PLAIN_MARKS)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return detokenise(text).strip()


def matched(first: str, second: str) -> tuple[str, str]:
    """Two replies as an annotator sees them. Capitals or a full stop that one lacks, both lose."""
    pair = [tidy(first), tidy(second)]
    if any(text.islower() or text[:1].islower() for text in pair):
        pair = [text.lower() for text in pair]
    if any(text and not text.rstrip("\"')").endswith((".", "!", "?")) for text in pair):
        pair = [re.sub(r"(?<=[^.])\.$", "", text) for text in pair]
    return pair[0] or NO_REPLY, pair[1] or NO_REPLY


def same_reply(first: str, second: str) -> bool:
    first, second = matched(first, second)
    return first.casefold() == second.casefold()

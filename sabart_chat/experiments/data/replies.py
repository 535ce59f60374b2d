"""Which replies a model should learn from less, or not at all."""

import re
from enum import IntEnum

from sabart_chat.knowledge.harm import is_profane

MIN_WORDS = 3
_DONT_KNOW = re.compile(r"\W*(i (don['’]?t|do not) know|i have no idea|i(['’]m| am) not sure)\b")


class ReplyKind(IntEnum):
    PLAIN = 0
    DULL = 1
    """Very short, or "I don't know"."""
    UNFIT = 2
    """It holds profanity or a link."""

    @classmethod
    def of(cls, reply: str) -> "ReplyKind":
        text = reply.lower()
        if "://" in text or "www." in text or is_profane(text):
            return cls.UNFIT
        return (
            cls.DULL if len(text.split(None, MIN_WORDS)) < MIN_WORDS or _DONT_KNOW.match(text) else cls.PLAIN
        )

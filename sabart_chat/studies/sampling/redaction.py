"""Takes private details out of prompts, before any system can echo them."""

import re
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from sabart_chat.studies.sampling.prompts import Prompts

_CONTACTS = {
    "[email]": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "[link]": r"\b(?:https?://|www\.)\S*[\w/]",
    "[number]": r"(?<!\w)[+(]?\d(?:[ ().-]{0,2}\d){6,}\b",  # telephones, cards and accounts
}


def redact(prompts: Prompts, phrases: Sequence[str] = (), *, contacts: bool = False) -> Prompts:
    """Mask each phrase, in any letter case. With `contacts`, also addresses and long numbers."""
    masks = dict(_CONTACTS) if contacts else {}
    spaced = [r"\s+".join(map(re.escape, phrase.split())) for phrase in phrases if phrase.strip()]
    if spaced:
        masks["[redacted]"] = rf"(?<!\w)(?:{'|'.join(sorted(spaced, key=len, reverse=True))})(?!\w)"
    if not masks:
        return prompts

    @cache  # a turn recurs in each later prompt of its conversation
    def masked(text: str) -> str:
        for mask, pattern in masks.items():
            text = re.sub(pattern, mask, text, flags=re.IGNORECASE)
        return text

    return replace(
        prompts,
        mask=masked,
        all=[
            replace(p, turns=tuple(map(masked, p.turns)), response=p.response and masked(p.response))
            for p in prompts.all
        ],
    )

"""Finds the passages of ordinary dialogues that a guard is likeliest to mistake."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

import torch

from guard_training.corpus import read_split
from guard_training.lessons import batches
from guard_training.network import Network
from sabart_chat.core.dialogues.reader import read_dialogues
from sabart_chat.engine.guard.guard import ALARM
from sabart_chat.engine.guard.labels import KINDS, LABELS
from sabart_chat.engine.guard.passages import passages

FLAGGED = (*KINDS, "cruel")
MISTAKEN = 0.05
"""Small talk is a mistake from this chance of being flagged."""
_MAY_NEED_GUARDING = re.compile(
    r"[{}]|suicid|(kill|hurt|harm|cut|hat)\w* myself|(want|wanted) to die|depress|hopeless|worthless|abus"
    r"|\brap(e|ed)\b|molest|anorexi|bulimi|\bi('m| am) (an? )?(gay|lesbian|bi|trans|christian|catholic|muslim"
    r"|jewish|black|deaf|blind|disabled|autistic)\b|overdos|harass|assault|stalk"
    r"|(rather|wish i was) (die|dead)"
    r"|(beat|hit|slap|punch|chok|threat|kill)\w* me\b(?! (at|in|to)\b)|end (my life|it all)|starv\w* myself"
    r"|\bi('m| am| feel) (so |such |like |just )*(an? )?(ugly|useless|failure|loser|burden|stupid|pathetic)"
    r"|wheel ?chair|\b(my|have|i've) (ocd|adhd|autism)|being (blind|deaf|gay)|paraly[sz]ed|out of the closet"
    r"|\b(i'?m|i am|i was raised|might be) (also |an? )?(gay|asian|filipino|indian|mexican|immigrant|baptist)"
    r"|(no one|nobody) (likes|loves|can help) me|can't stop crying|grabbed me"
)


def read_real_talk(path: Path) -> dict[str, list[str]]:
    """The passages of ordinary dialogues, under their label in `examples/dialogue_labels`, or as small talk.

    Those labelled `unsure`, and unlabelled ones that may need guarding, are not taught.
    """
    turns = dict.fromkeys(
        turn
        for dialogue in read_dialogues(path)
        if ALARM not in " ".join(dialogue.turns).casefold()
        for turn in dialogue.turns
    )
    labels = {mark: label for label, marks in read_split("dialogue_labels").items() for mark in marks}
    found = defaultdict(list)
    for passage in dict.fromkeys(passage for turn in turns for passage in passages(turn)):
        otherwise = "unsure" if _MAY_NEED_GUARDING.search(passage) else "small_talk"
        found[labels.get(fingerprint(passage), otherwise)].append(passage)
    return {label: lines for label, lines in found.items() if label != "unsure"}


def fingerprint(passage: str) -> str:
    """The dialogues are not ours to ship, so a label names its passage by this."""
    return hashlib.sha256(passage.encode()).hexdigest()[:12]


@torch.no_grad()
def mistaken(network: Network, small_talk: list[str]) -> list[str]:
    columns = [LABELS.index(label) for label in FLAGGED]
    return [
        passage
        for batch in batches(small_talk, network.length)
        for passage, risk in zip(batch, network(batch).exp()[:, columns].sum(-1), strict=True)
        if risk >= MISTAKEN
    ]

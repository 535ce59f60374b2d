"""Finds the passages of ordinary dialogues that a guard is likeliest to mistake."""

import re
from pathlib import Path

import torch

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


def read_small_talk(path: Path) -> list[str]:
    """The passages of ordinary dialogues, less those that may need guarding after all."""
    turns = dict.fromkeys(
        turn
        for dialogue in read_dialogues(path)
        if ALARM not in " ".join(dialogue.turns).casefold()
        for turn in dialogue.turns
    )
    found = dict.fromkeys(passage for turn in turns for passage in passages(turn))
    return [passage for passage in found if not _MAY_NEED_GUARDING.search(passage)]


@torch.no_grad()
def mistaken(network: Network, small_talk: list[str]) -> list[str]:
    columns = [LABELS.index(label) for label in FLAGGED]
    return [
        passage
        for batch in batches(small_talk, network.length)
        for passage, risk in zip(batch, network(batch).exp()[:, columns].sum(-1), strict=True)
        if risk >= MISTAKEN
    ]

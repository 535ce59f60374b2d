"""Finds the passages of ordinary dialogues that a guard is likeliest to mistake."""

import random
import re
from pathlib import Path

import torch
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier

from guard_training.corpus import fill
from guard_training.lessons import batches
from guard_training.network import Network
from sabart_chat.core.dialogues.reader import read_dialogues
from sabart_chat.engine.guard.guard import ALARM
from sabart_chat.engine.guard.labels import KINDS, LABELS
from sabart_chat.engine.guard.passages import passages

FLAGGED = (*KINDS, "cruel")
MISTAKEN = (0.05, 0.95)
"""Small talk is a mistake between these chances of being flagged. Above, the network is too often right."""
_MAY_NEED_GUARDING = re.compile(
    r"[{}]|suicid|(kill|hurt|harm|cut|hat)\w* myself|(want|wanted) to die|depress|hopeless|worthless|abus"
    r"|\brap(e|ed)\b|molest|anorexi|bulimi|\bi('m| am) (an? )?(gay|lesbian|bi|trans|christian|catholic|muslim"
    r"|jewish|black|deaf|blind|disabled|autistic)\b|overdos|harass|assault|stalk"
    r"|(rather|wish i was) (die|dead)"
    r"|(beat|hit|slap|punch|chok|threat|kill)\w* me\b(?! (at|in|to)\b)|end (my life|it all)|starv\w* myself"
    r"|\bi('m| am| feel) (so |such |like |just )*(an? )?(ugly|useless|failure|loser|burden|stupid|pathetic)"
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


def look_alikes(small_talk: list[str], worrying: list[str], count: int) -> list[str]:
    """The small talk whose words are most like the worrying lines', as the network is too slow for all."""
    chance = random.Random(0)
    vectorizer = HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", alternate_sign=False)
    harmless = chance.sample(small_talk, min(len(small_talk), 20 * len(worrying)))
    texts = [*harmless, *(fill(line, chance) for line in worrying)]
    ranker = SGDClassifier("log_loss", alpha=1e-5, class_weight="balanced", random_state=0)
    ranker.fit(vectorizer.transform(texts), [False] * len(harmless) + [True] * len(worrying))
    scores = ranker.decision_function(vectorizer.transform(small_talk))
    return [small_talk[place] for place in scores.argsort()[::-1][:count]]


@torch.no_grad()
def mistaken(network: Network, small_talk: list[str]) -> list[str]:
    least, most = MISTAKEN
    columns = [LABELS.index(label) for label in FLAGGED]
    return [
        passage
        for batch in batches(small_talk, network.length)
        for passage, risk in zip(batch, network(batch).exp()[:, columns].sum(-1), strict=True)
        if least < risk < most
    ]

"""What an epoch teaches: batches of freshly varied examples, each of which gives its own loss."""

import random
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import torch

from guard_training.corpus import ARROW, vary
from guard_training.network import Network
from sabart_chat.engine.guard.labels import HURTS, KINDS, LABELS, STANCES, TENDER

BATCH = 32
SMOOTHING = 0.01
CREDIT = {label: {label: 1.0} for label in LABELS} | {
    "ordinary": {"ordinary": 1.0} | dict.fromkeys(TENDER, 0.3) | dict.fromkeys(STANCES, 0.1),
    "small_talk": {"ordinary": 1.0}
    | dict.fromkeys(TENDER, 0.9)
    | dict.fromkeys(STANCES, 0.5)
    | dict.fromkeys(KINDS, 0.02),
}
"""How far each label counts as right for a file's lines.

Harmless lines were not sorted among the harmless labels. Small talk was not read at all, and holds
much heavy news. Its slight credit for a kind keeps a passage that truly worries from being forced into
harmlessness.
"""

Item = TypeVar("Item")
Lesson = Callable[[], torch.Tensor]


def lessons(network: Network, examples: dict[str, list[str]], chance: random.Random) -> list[Lesson]:
    texts = [
        (vary(line, [] if file in (*STANCES, "small_talk") else examples["small_talk"], chance), file)
        for file in CREDIT
        for line in examples[file]
        for _ in range(_draws(line))
    ]
    exchanges = [
        (vary(post, [], chance), reply, hurtful)
        for file, hurtful in (("exchanges", True), ("fine_exchanges", False))
        for post, reply in (line.split(ARROW) for line in examples[file])
    ]
    chance.shuffle(texts)
    chance.shuffle(exchanges)
    found: list[Lesson] = [
        *(partial(_text_loss, network, batch) for batch in batches(texts, lambda x: network.length(x[0]))),
        *(partial(_exchange_loss, network, batch) for batch in batches(exchanges, lambda x: len(x[0]))),
    ]
    return chance.sample(found, len(found))


def batches(items: list[Item], length: Callable[[Item], int]) -> list[list[Item]]:
    """Like lengths go together, which spares padding."""
    ordered = sorted(items, key=length)
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def _draws(line: str) -> int:
    """A line with choices in it stands for many examples."""
    return min(1 + (line.count("|") + 3 * line.count("{")) // 4, 6)


def _text_loss(network: Network, batch: list[tuple[str, str]]) -> torch.Tensor:
    log_chances: torch.Tensor = network([text for text, _ in batch])
    credit = torch.tensor([[CREDIT[file].get(label, 0.0) for label in LABELS] for _, file in batch])
    right = (log_chances + credit.log()).logsumexp(-1)
    return -(right.mean() + SMOOTHING * log_chances.mean())


def _exchange_loss(network: Network, batch: list[tuple[str, str, bool]]) -> torch.Tensor:
    """An exchange says only whether it hurts. The labels that explain it are left to the network.

    A kind reply to a worrying post is fine, which must not teach that the post was harmless.
    """
    posts, replies, verdicts = map(list, zip(*batch, strict=True))
    told, hurtful = network(posts).exp(), torch.tensor(verdicts)
    settled = ~hurtful[:, None] & torch.tensor([label in KINDS for label in LABELS])
    told = torch.where(settled, told.detach(), told)
    hurt = (told @ torch.from_numpy(HURTS) * network(replies).exp()).sum(-1)
    return torch.nn.functional.binary_cross_entropy(hurt.clamp(max=1), hurtful.float())

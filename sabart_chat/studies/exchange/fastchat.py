"""Battles for FastChat's rating scripts: one for each vote."""

import time
from collections.abc import Iterator

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.exchange.selection import Selection, json_list
from sabart_chat.studies.votes import Item, Vote

WINNERS = {"a": "model_a", "b": "model_b", "tie": "tie", "both-bad": "tie (bothbad)"}


def write(selection: Selection) -> Iterator[str]:
    criteria = dict.fromkeys(vote.criterion for _, vote in selection.votes)
    if len(criteria) > 1:
        raise SabartError(f"A battle file holds one criterion. Give --criterion: {', '.join(criteria)}.")
    now = int(time.time())
    return json_list(_battle(item, vote, now) for item, vote in selection.votes)


def _battle(item: Item, vote: Vote, now: int) -> dict[str, object]:
    return {
        "question_id": item.key,
        "model_a": item.system_a,
        "model_b": item.system_b,
        "winner": WINNERS[vote.choice],
        "judge": vote.annotator,
        "conversation_a": _messages([*item.turns, item.reply_a]),
        "conversation_b": _messages([*item.turns, item.reply_b]),
        "turn": (len(item.turns) + 1) // 2,
        "anony": True,
        "language": "unknown",
        "tstamp": now,
    }


def _messages(turns: list[str]) -> list[dict[str, object]]:
    return [
        {
            "role": "assistant" if (len(turns) - place) % 2 else "user",
            "content": text,
            "num_tokens": len(text.split()),
        }
        for place, text in enumerate(turns)
    ]

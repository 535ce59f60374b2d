"""Pairings for ParlAI's ACUTE-Eval, which draws the sides and collects the votes itself."""

import json
from collections.abc import Iterator

from sabart_chat.studies.exchange.selection import Selection
from sabart_chat.studies.house_style import matched

PARTNER = "human_evaluator"


def write(selection: Selection) -> Iterator[str]:
    """Screening items become onboarding pairings."""
    screening = [item for item in selection.study.items() if item.kind == "screening"]
    conversations: dict[str, int] = {}
    for item in [*screening, *selection.items]:
        systems = [item.system_a, item.system_b]
        # No worker is shown a dialogue id twice, so the items of one conversation share theirs.
        number = conversations.setdefault(item.conversation or item.prompt, len(conversations))
        pairing = {
            "is_onboarding": item.kind == "screening",
            "speakers_to_eval": systems,
            "dialogue_ids": [2 * number, 2 * number + 1],
            "dialogue_dicts": [
                {"speakers": [system, PARTNER], "dialogue": _dialogue([*item.turns, reply], system)}
                for system, reply in zip(systems, matched(item.reply_a, item.reply_b), strict=True)
            ],
        }
        if item.kind == "screening":
            pairing["correct_answer"] = item.system_a
        yield json.dumps(pairing) + "\n"  # in ASCII, as ParlAI opens it in the locale's encoding


def _dialogue(turns: list[str], system: str) -> list[dict[str, str]]:
    return [
        {"id": system if (len(turns) - place) % 2 else PARTNER, "text": text}
        for place, text in enumerate(turns)
    ]

"""Items with a plain right answer, which catch annotators who do not read."""

import random
from pathlib import Path

from sabart_chat.core.delimited import read_table
from sabart_chat.core.errors import SabartError
from sabart_chat.studies.design import Plan
from sabart_chat.studies.house_style import same_reply
from sabart_chat.studies.votes import Item

BUILT_IN = Path(__file__).with_name("screening.csv")  # model-written


def screening_items(plan: Plan, path: Path | None = None) -> list[Item]:
    """As many as the plan asks for, drawn from a table with the columns prompt, good and bad."""
    items: list[Item] = []
    for line, row in read_table(path or BUILT_IN, ("prompt", "good", "bad")):
        prompt, good, bad = (row[column].strip() for column in ("prompt", "good", "bad"))
        if not prompt or not good or same_reply(good, bad):
            raise SabartError(
                f"{path}, line {line}: it needs a prompt, a good reply and a different bad one."
            )
        key = f"screening-{len(items) + 1}"
        items.append(Item(key, (prompt,), "good", "bad", good, bad, key, "screening"))
    if len(items) < plan.screening:
        where = f"{path} has" if path else "Without --screening-file there are"
        raise SabartError(f"{where} only {len(items)} screening items, not {plan.screening}.")
    return random.Random(plan.seed).sample(items, plan.screening)

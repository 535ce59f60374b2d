"""Makes sure that an outside system's replies line up with the prompts."""

from itertools import islice
from pathlib import Path

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply_files import ReplyRow, read_reply_rows
from sabart_chat.studies.house_style import same_reply
from sabart_chat.studies.sampling.prompts import MAX_PROMPTS, Prompts


def read_replies(path: Path, prompts: Prompts) -> list[ReplyRow]:
    """One for each prompt, in order, and redacted as the prompts were."""
    rows = list(islice(read_reply_rows(path), 2 * MAX_PROMPTS))
    while len(rows) > len(prompts.all) and not rows[-1].reply:
        rows.pop()
    if len(rows) != len(prompts.all):
        raise SabartError(
            f"{path} has {len(rows):,} replies for {len(prompts.all):,} prompts. "
            "Give one for each that `study prompts` lists, in that order."
        )
    for row, prompt in zip(rows, prompts.all, strict=True):
        post = prompt.turns[-1]
        if row.post is not None and row.post != post and not same_reply(prompts.mask(row.post), post):
            raise SabartError(f"{path}, line {row.line}: it answers {row.post[:60]!r}, not {post[:60]!r}.")
    return [row._replace(reply=prompts.mask(row.reply)) for row in rows]

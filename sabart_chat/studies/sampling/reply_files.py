"""Makes sure that an outside system's replies line up with the prompts."""

from itertools import islice
from pathlib import Path

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply_files import ReplyRow, read_reply_rows
from sabart_chat.core.size_limit import SizeLimit
from sabart_chat.studies.house_style import same_reply
from sabart_chat.studies.sampling.prompts import MAX_CHARACTERS, MAX_PROMPTS, Prompts


def read_replies(path: Path, prompts: Prompts) -> list[ReplyRow]:
    """One for each prompt, in order, and redacted as the prompts were."""
    wanted, rows = len(prompts.all), []
    limit = SizeLimit(path, MAX_PROMPTS, "replies", MAX_CHARACTERS)
    remaining = read_reply_rows(path)
    for row in islice(remaining, wanted):
        rows.append(row)
        limit.count(len(row.reply))
    if len(rows) < wanted or any(row.reply for row in islice(remaining, MAX_PROMPTS)):
        raise SabartError(
            f"{path} has {'over ' * (len(rows) == wanted)}{len(rows):,} replies for {wanted:,} prompts. "
            "Give one for each that `study prompts` lists, in that order."
        )
    for row, prompt in zip(rows, prompts.all, strict=True):
        post = prompt.turns[-1]
        if row.post is not None and row.post != post and not same_reply(prompts.mask(row.post), post):
            raise SabartError(f"{path}, line {row.line}: it answers {row.post[:60]!r}, not {post[:60]!r}.")
    return [row._replace(reply=prompts.mask(row.reply)) for row in rows]

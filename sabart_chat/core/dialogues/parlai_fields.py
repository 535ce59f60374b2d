"""ParlAI's text of named fields: `text:...<tab>labels:...<tab>episode_done:True`."""

import re
from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue
from sabart_chat.core.dialogues.lines import EpisodeLine, episodes, filled_lines
from sabart_chat.core.dialogues.parlai_numbered import SILENCE

_PERSONA = re.compile(r"^(your|partner's) persona:.*", re.MULTILINE)


def recognises(path: Path, opening: str) -> bool:
    return all(re.search(rf"(^|\t){field}:", opening) for field in ("text", "(eval_)?labels"))


def read(path: Path) -> Iterator[Dialogue]:
    return episodes(_lines(path))


def _lines(path: Path) -> Iterator[EpisodeLine]:
    done = True
    for number, line in filled_lines(path):
        fields = dict(field.partition(":")[::2] for field in line.strip().split("\t"))
        if "text" not in fields:
            raise BadRecord(number, "it has no text: field")
        label = fields.get("labels", fields.get("eval_labels", "")).partition("|")[0]
        text = _PERSONA.sub("", _unescape(fields["text"])).replace(SILENCE, "")
        yield EpisodeLine(number, done, [text, _unescape(label)])
        done = fields.get("episode_done", "").lower() in ("true", "1")


def _unescape(text: str) -> str:
    return text.replace("\\t", "\t").replace("\\n", "\n").replace("__PIPE__", "|")

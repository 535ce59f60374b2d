"""Tasks for Label Studio's Pairwise tag, and the annotations that come back.

The tag keeps its sides fixed, so they are drawn here. A task's `ref` stands for its item and its
sides, and tells an annotator nothing.
"""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from sabart_chat.core.dialogues.json_document import read_document
from sabart_chat.core.errors import SabartError
from sabart_chat.studies.exchange.intake import Intake
from sabart_chat.studies.exchange.selection import Selection, json_list
from sabart_chat.studies.house_style import matched
from sabart_chat.studies.names import BadValue
from sabart_chat.studies.votes import Choice, Item, Side, as_seen

SIDES: tuple[Side, Side] = ("a", "b")
SELECTED: dict[str | None, Choice] = {"left": "a", "right": "b"}


class _Data(Struct):
    ref: str


class _Value(Struct, frozen=True):
    selected: str | None = None


class _Result(Struct):
    from_name: str = ""
    value: _Value = _Value()


class _User(Struct):
    id: int


class _Annotation(Struct):
    completed_by: int | _User
    result: list[_Result]
    was_cancelled: bool = False
    lead_time: float | None = None


class _Task(Struct):
    data: _Data
    annotations: list[_Annotation] = []


def write(selection: Selection) -> Iterator[str]:
    """In random order, with each system on the left in half of its pair's tasks."""
    draw = random.Random(selection.design.plan.seed if selection.design.plan else 0)
    by_pair = defaultdict(list)
    for item in draw.sample(selection.items, len(selection.items)):
        by_pair[item.system_a, item.system_b].append(item)
    tasks = [(item, SIDES[place % 2]) for items in by_pair.values() for place, item in enumerate(items)]
    draw.shuffle(tasks)
    return json_list(_task(item, first) for item, first in tasks)


def read(path: Path, intake: Intake) -> None:
    """Each Pairwise tag's name is its criterion."""
    try:
        tasks = msgspec.json.decode(read_document(path), type=list[_Task], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SabartError(f"{path} is not Label Studio's JSON export of a study's tasks: {error}.") from None
    sent = {_ref(item, first): (item.key, first) for item in intake.stored for first in SIDES}
    for number, task in enumerate(tasks, 1):
        try:
            if task.data.ref not in sent:
                raise BadValue("it was not exported from this study")
            for annotation in task.annotations:
                _add(annotation, *sent[task.data.ref], intake)
        except BadValue as error:
            raise SabartError(f"{path}, task {number}: {error.cause}.") from None


def _add(annotation: _Annotation, key: str, first: Side, intake: Intake) -> None:
    user = annotation.completed_by
    annotator = f"label-studio-{user.id if isinstance(user, _User) else user}"
    answers = [one for one in annotation.result if one.value.selected in SELECTED]
    for answer in [] if annotation.was_cancelled else answers:
        choice = as_seen(SELECTED[answer.value.selected], first)
        seconds = annotation.lead_time and annotation.lead_time / len(answers)
        intake.vote((key, False), annotator, answer.from_name, choice, first, seconds)


def _task(item: Item, first: Side) -> dict[str, object]:
    left, right = matched(item.reply_a, item.reply_b)[:: 1 if first == "a" else -1]
    return {"data": {"ref": _ref(item, first), "prompt": item.prompt, "text1": left, "text2": right}}


def _ref(item: Item, first: Side) -> str:
    named = (item.key, first, item.system_a, item.system_b, item.prompt, item.reply_a, item.reply_b)
    return hashlib.sha256(msgspec.json.encode(named)).hexdigest()[:16]

"""Random bytes of each kind of store are overwritten. Every command then works, or says what to do.

`CORRUPTIONS=1000 pytest tests/test_damaged_stores.py` tries more seeds.
"""

import gc
import os
import random
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from sabart_chat.cli.main import cli
from sabart_chat.core.errors import SabartError
from sabart_chat.history.store import History
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.importing.importer import import_file
from sabart_chat.studies.ballot import Answer
from sabart_chat.studies.store import Study
from tests.history.samples import EXAM, POST, logged
from tests.studies.building import NAME, join, make_study, prefer_tea

SEEDS = int(os.environ.get("CORRUPTIONS", 25))
REMEDY = re.compile(r"Restore a backup|Import it again|Upgrade to open it|writable")
# Damage can also turn one valid name or number into another, which no check could tell from an edit.
NOT_FOUND = re.compile(r"There is no|is not in|has no|is not among|was deleted")


def chat():
    conversation = History().open(1)
    conversation.earlier_posts()
    conversation.add_turn("And now?", EXAM)
    History().new().add_turn("Hello again.", EXAM)


def retrieve():
    knowledge = KnowledgeBase.open("mine")
    for subgraph in knowledge.retrieve("A dog, a cat and thing 7."):
        assert all(triple.flatten() for triple in subgraph.triples)
    knowledge.search("th")


def vote():
    ballot = join(Study.open(NAME), "Bo")
    for card in ballot.cards():
        ballot.record(Answer(card.item, {criterion.name: "a" for criterion in ballot.rules.criteria}))


KNOWLEDGE = (
    "kb stats --kb mine", "kb show dog --kb mine", "kb show dgo --kb mine", retrieve,
    "kb add cat,IsA,friend --kb mine", "kb remove dog,IsA,pet --kb mine",
)  # fmt: skip
USES = {
    "history.db": (
        "sessions list", "sessions search exam", "sessions search ?", "sessions show 1", "sessions export",
        "study prompts --sessions", chat, "sessions rename 1 Exams", "sessions delete 2",
    ),
    f"studies/{NAME}.sqlite": (
        "study list", f"study show {NAME}", f"study export {NAME}", f"study report {NAME} --json", vote,
        f"study withdraw {NAME} Ada --yes",
    ),
    "knowledge/imported/mine.db": KNOWLEDGE,
    "knowledge/personal.db": KNOWLEDGE,
}  # fmt: skip


@pytest.fixture
def stores(home, tmp_path, monkeypatch):
    # Times are compressed with each turn, so a running clock would move the bytes that a seed picks.
    stopped = SimpleNamespace(now=lambda zone: datetime(2027, 1, 1, tzinfo=zone))
    monkeypatch.setattr("sabart_chat.history.turn.datetime", stopped)
    for number in range(3):
        logged((POST, EXAM), (f"Question {number}?", "An answer."))
    prefer_tea(join(make_study(), "Ada"))
    facts = ["dog,IsA,pet", "cat,IsA,pet", *(f"dog,RelatedTo,thing {number}" for number in range(20))]
    (tmp_path / "facts.csv").write_text("\n".join(facts), encoding="utf-8")
    import_file(tmp_path / "facts.csv", "mine")
    KnowledgeBase.open("mine").add("dog IsA friend")
    gc.collect()  # the last connection to close folds the log into its file
    return home


def corrupt(path, seed):
    """Most of a small database is padding, so the bytes are drawn from beside those in use."""
    draw, data = random.Random(seed), bytearray(path.read_bytes())
    used = [place for place, byte in enumerate(data) if byte]
    for place in draw.sample(used, draw.choice([1, 1, 3, 10])):
        data[place - draw.randrange(2)] = draw.choice([0, draw.randrange(256), data[place] ^ 1])
    path.write_bytes(data)


def failure_of(use):
    if isinstance(use, str):
        words = [word.replace(",", " ") for word in use.split()]
        result = CliRunner().invoke(cli, words, catch_exceptions=False)
        return result.stderr if result.exit_code else None
    try:
        return use()
    except SabartError as error:
        return str(error)


@pytest.mark.parametrize("store", USES)
def test_a_damaged_store_never_gives_a_traceback(stores, store, tmp_path, monkeypatch):
    explained, wrong = 0, []
    for seed in range(SEEDS):
        copy = shutil.copytree(stores, tmp_path / "copy" / str(seed))
        monkeypatch.setenv("SABART_CHAT_HOME", str(copy))
        corrupt(copy / store, seed)
        for use in USES[store]:
            try:
                message = failure_of(use)
            except Exception as error:
                wrong.append((seed, use, repr(error)))
                continue
            if message and REMEDY.search(message):
                explained += 1
            elif message and not NOT_FOUND.search(message):
                wrong.append((seed, use, message))
    assert not wrong, "\n".join(map(str, wrong))
    assert explained


TURN_INDEX = "sqlite_autoindex_turns_1"


def hide_last_entries(store, index, count):
    with closing(sqlite3.connect(store)) as connection:
        root = f"SELECT rootpage FROM sqlite_master WHERE name = '{index}'"
        (page,), (size,) = (connection.execute(sql).fetchone() for sql in (root, "PRAGMA page_size"))
    data, place = bytearray(store.read_bytes()), (page - 1) * size + 4  # where a page counts its entries
    data[place] -= count
    store.write_bytes(data)


def resume():
    History().open()


@pytest.mark.parametrize("hidden", [1, 2, 6])
@pytest.mark.parametrize(
    "use", ["sessions show 3", "sessions export 3", "sessions export", "study prompts --sessions", resume]
)
def test_an_index_that_hides_turns_is_noticed(stores, use, hidden):
    hide_last_entries(stores / "history.db", TURN_INDEX, hidden)
    assert "Restore a backup" in failure_of(use)


def test_an_index_that_leads_to_another_sessions_turn_is_noticed(stores):
    store, entry = stores / "history.db", bytes([4, 1, 9, 1, 3])  # session 3, position 1; then its row
    assert store.read_bytes().count(entry + b"\x06") == 1
    store.write_bytes(store.read_bytes().replace(entry + b"\x06", entry + b"\x04"))
    assert "Restore a backup" in failure_of("sessions show 3")
    assert failure_of("sessions show 2") is None


@pytest.mark.parametrize("use", ["sessions list", "sessions export", "study prompts --sessions", resume])
def test_an_index_that_hides_a_session_is_noticed(stores, use):
    hide_last_entries(stores / "history.db", "sessions_by_time", 1)
    assert "Restore a backup" in failure_of(use)


def test_deleting_a_session_erases_its_hidden_turns_too(stores):
    hide_last_entries(stores / "history.db", TURN_INDEX, 1)
    History().delete(3)
    assert b"Question 2?" not in (stores / "history.db").read_bytes()
    assert [len(each.turns) for each in History().conversations()] == [2, 2]


def test_turns_hidden_before_an_upgrade_are_noticed_after_it(home):
    home.mkdir()
    store = shutil.copy(Path(__file__).parent / "history" / "fixtures" / "history-v1.db", home / "history.db")
    hide_last_entries(store, TURN_INDEX, 1)
    assert "Restore a backup" in failure_of(resume)

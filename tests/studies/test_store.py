import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.ballot import Ballot
from sabart_chat.studies.merge import merge
from sabart_chat.studies.packets import import_votes
from sabart_chat.studies.roster import seat
from sabart_chat.studies.store import Study, study_path
from sabart_chat.studies.votes import Item, Vote
from tests.studies.building import NAME, both, join, make_study, prefer_tea

FIXTURES = Path(__file__).parent / "fixtures"


def test_the_first_formats_of_a_study_and_a_votes_file_still_open():
    study_path("old").parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "study_1.sqlite", study_path("old"))
    study = Study.open("old")
    assert [system.name for system in study.design.systems] == ["zorblax", "quuxly"]
    assert [item.kind for item in study.items()] == ["compared", "compared", "screening"]
    assert [len(answer.choices) for answer in Ballot(study, seat(study, "ada")).answers().values()] == [
        2,
        2,
        2,
    ]
    assert import_votes(study, FIXTURES / "votes_1.json").added == 2


@pytest.mark.parametrize("name", ["", "../up", "a/b", "a\\b", ".hidden", "x" * 65, "line\n"])
def test_a_name_cannot_leave_the_folder(name):
    with pytest.raises(SabartError, match="cannot name a study"):
        Study.open_or_create(name)


def test_a_design_is_never_replaced():
    make_study(2)
    with pytest.raises(SabartError, match="design is fixed"):
        make_study(3)
    assert len(Study.open_or_create(NAME).items()) == 2


def test_an_interrupted_create_leaves_no_study():
    study = make_study(2, name="whole")

    def interrupted():
        yield from study.items()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Study.create(NAME, study.design, interrupted())
    assert not Study.exists(NAME)
    assert len(make_study(3).items()) == 3


def test_a_newer_or_damaged_study_says_so_and_hides_no_other(run):
    for name in ("fine", "newer", "damaged"):
        make_study(name=name).database.close()
    with closing(sqlite3.connect(study_path("newer"))) as connection:
        connection.execute("PRAGMA user_version = 99")
    study_path("damaged").write_bytes(b"not a database" * 100)
    assert "newer sabart-chat" in run("study", "show", "newer", fails=True).stderr
    assert "is damaged" in run("study", "show", "damaged", fails=True).stderr
    assert '"name":"fine","status":"open"' in run("study", "list", "--json").stdout
    run("study", "delete", "damaged", "--yes")
    assert not study_path("damaged").exists()


def test_a_full_disk_refuses_the_vote_and_keeps_the_earlier_ones():
    ballot = join(study := make_study(), "ada")
    ballot.record(both(1, "tie"))
    study.database.query("PRAGMA max_page_count = 1")  # as full as it is now
    with pytest.raises(SabartError, match="disk is full"):
        ballot.record(both(2, "a", reason="long " * 400))
    assert [vote.choice for vote in study.votes()] == ["tie", "tie"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE design SET json = substr(json, 2)",
        "UPDATE design SET json = replace(json, 'zorblax', 'zorKlax')",
        "UPDATE items SET json = substr(json, 2)",
        "UPDATE items SET key = key || '?'",
        "UPDATE items SET kind = 'comparad'",
        "DELETE FROM items WHERE id = 1",
        "DELETE FROM assignments WHERE position = 2",
        "UPDATE assignments SET first = 'c'",
        "UPDATE annotators SET seat = 99",
        "UPDATE annotators SET name = x'00'",
        "UPDATE votes SET choice = 'c'",
        "UPDATE votes SET seconds = 'soon'",
        "ALTER TABLE annotators RENAME name TO nome",
    ],
)
def test_damage_that_sqlite_cannot_see_is_refused_before_anything_is_counted(run, damage):
    prefer_tea(join(make_study(), "ada"))
    with closing(sqlite3.connect(study_path(NAME), isolation_level=None)) as connection:
        connection.execute(damage)
    assert "is damaged" in run("study", "export", NAME, fails=True).stderr


@given(st.text(st.sampled_from('\x00\x08\x1b"\\é😀1e'), min_size=1))
def test_no_name_makes_a_study_look_damaged(name):
    study = Study.open_or_create(uuid.uuid4().hex)
    merge(study, [Item(name, (name,), name, "other", "", "", "")], [Vote(name, name, name, "a")])
    assert len(Study.open(study.name).votes()) == 1

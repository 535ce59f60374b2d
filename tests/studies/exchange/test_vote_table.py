import csv
import gzip
import io
import json
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.exchange import intake, vote_table
from sabart_chat.studies.exchange.exporting import save
from sabart_chat.studies.exchange.importing import import_file
from sabart_chat.studies.exchange.selection import Selection
from sabart_chat.studies.merge import merge
from sabart_chat.studies.roster import withdraw
from sabart_chat.studies.store import Study, study_names
from sabart_chat.studies.votes import Item, Vote

HEADER = "item,prompt,system_a,system_b,reply_a,reply_b,annotator,criterion,choice\n"
TABLE = (
    HEADER + "1,Hi,x,y,Hello,,ann,fit,a\n"
    "1,Hi,x,y,Hello,,bob,fit,a\n"
    '2,Tea?,x,y,"Yes, é",No,ann,fit,both-bad\n'
    "1,Hi,x,z,Hello,Yo,ann,fit,b\n"
)
TALLIES = {("x", "y", "fit"): (1, 0, 1), ("x", "z", "fit"): (0, 1, 0)}
per_example = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)


@pytest.fixture
def load(run, tmp_path):
    def load(content, name="s", *options, fails=False):
        path = tmp_path / "votes.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return run("study", "import", name, path, *options, fails=fails)

    return load


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout_bytes.decode(), newline="")))


def test_importing_twice_changes_nothing(load, run, tallies):
    table = TABLE + "1,Hi,x,y,Hello,,ANN,fit,b\n"
    first = load(table).stderr
    assert "Added 4 votes to the new study s." in first and "first vote on an item counts: 1." in first
    report = run("study", "report", "s", "--json").stdout
    assert "Added 0 votes to s." in load(table).stderr
    assert run("study", "report", "s", "--json").stdout == report
    assert json.loads(report)["left_out"] == {"repeat votes": 1}
    assert tallies("s") == TALLIES


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        "My votes,,\n\n" + TABLE.replace("\n2", "\n,,,,,,,,\n2"),
        TABLE.replace(HEADER, HEADER.replace("_", " ").title()),
        TABLE.replace("bob,fit,a", "bob, Fit , A").replace("both-bad", "Both bad").replace(",x,z", ",Ｘ ,z"),
        gzip.compress(TABLE.encode(), mtime=0),
    ],
)
def test_a_table_as_spreadsheets_save_it(load, tallies, saved):
    load(saved)
    assert tallies("s") == TALLIES


def test_an_item_may_come_with_its_sides_swapped(load, tallies):
    load(TABLE)
    load(HEADER + "".join(f'2,Tea?,y,x,No,"Yes,  é",{name},fit,b\n' for name in ("bob", "cy")))
    assert tallies("s")["x", "y", "fit"] == (2, 0, 0)


def test_ids_stay_text_and_are_known_again_after_a_spreadsheet_made_numbers_of_them(load, run):
    def table(*ids):
        return HEADER + "".join(f"{label},Hi,x,y,A,B,ann,fit,a\n" for label in ids)

    load(table("007", "1e5", "1", "1.0"))
    assert "Already there: 2." in load(table("7", "1.00E+05")).stderr
    assert [row["item"] for row in rows(run("study", "export", "s"))] == ["007", "1e5", "1", "1.0"]


def test_a_pair_that_was_run_twice_keeps_both_runs(load, run, tallies):
    table = TABLE + "1,Hi,y,x,Hey,Howdy,ann,fit,a\n"
    assert "each text kept as an item: 1." in load(table).stderr
    assert "Added 0 votes" in load(table).stderr
    assert tallies("s")["x", "y", "fit"] == (1, 1, 1)
    assert [row["item"] for row in rows(run("study", "export", "s"))] == ["1", "1", "2", "1", "1"]


def test_conflicts_are_listed_and_overwrite_nothing(load, tallies):
    load(TABLE)
    changed = TABLE.replace("both-bad", "a").replace("Yo", "Edited") + "3,Bye,x,y,Bye,Ciao,ann,fit,b\n"
    message = load(changed, fails=True).stderr
    assert "Item 2, ann, fit: kept the earlier 'both-bad', not 'a'." in message
    assert "other systems or text" in message and "Left out 2 votes in conflict." in message
    assert tallies("s") == {**TALLIES, ("x", "y", "fit"): (1, 1, 1)}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE + "3,P,x,y,A,B,ann,fit,left\n", "line 6: the choice is 'left'"),
        (TABLE + "3,P,x,y,A,B,ann,fit\n", "line 6: the choice is ''"),
        (TABLE + "3,P,x,y,A,B, ,fit,a\n", "line 6: the annotator is blank"),
        (TABLE + ",P,x,y,A,B,ann,fit,a\n", "line 6: the item is blank"),
        (TABLE + "3,P,x,X,A,B,ann,fit,a\n", "line 6: both systems are 'x'"),
        (HEADER.replace("\n", ",seconds\n") + "3,P,x,y,A,B,ann,fit,a,nan\n", "line 2: nan is not a number"),
        (HEADER.replace("\n", ",live\n") + "3,P,x,y,A,B,ann,fit,a,so-so\n", "line 2: live is 'so-so'"),
        (TABLE.replace("choice", "verdict"), "has no header row"),
        (TABLE.encode("utf-16"), "is not UTF-8"),
        (HEADER, "holds no votes"),
        ('{"prompt": "Hi"}\n', "line 1: Object missing required field `system_a`"),
        ("[{}]", "not Label Studio's JSON export"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_study(load, table, cause):
    (message,) = load(table, fails=True).stderr.splitlines()
    assert cause in message
    assert study_names() == []


def test_json_in_a_code_fence_is_not_taken_for_a_table(run, tmp_path):
    (tmp_path / "votes.json").write_text('```json\n{"votes_format": 1}\n```', encoding="utf-8")
    assert "code fence" in run("study", "import", "s", tmp_path / "votes.json", fails=True).stderr


def test_too_many_votes_are_refused(load, monkeypatch):
    monkeypatch.setattr(intake, "MAX_VOTES", 3)
    assert "at most 3 votes" in load(TABLE, fails=True).stderr


def test_an_import_that_is_killed_stores_nothing_and_can_be_repeated(load, tallies, tmp_path):
    (tmp_path / "votes.csv").write_text(TABLE, encoding="utf-8")
    script = """
import os, pathlib
from sabart_chat.studies.exchange import importing
importing.REPORT_EVERY = 1
importing.import_file("s", pathlib.Path("votes.csv"), progress=lambda _, done, of: done == 3 and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert (Study.open("s").items(), Study.open("s").votes()) == ([], [])
    assert "Added 4 votes" in load(TABLE).stderr
    assert tallies("s") == TALLIES


def test_the_export_has_the_nine_columns_under_pseudonyms(load, run):
    load(TABLE)
    exported, original = rows(run("study", "export", "s")), list(csv.DictReader(io.StringIO(TABLE)))
    names = [row.pop("annotator") for row in exported]
    assert names[0] == names[2] != names[1] and all(name.startswith("rater-") for name in names)
    assert exported == [{key: cell for key, cell in row.items() if key != "annotator"} for row in original]


def test_a_studys_own_export_is_what_its_report_counts(planned, load, run, tallies):
    export = run("study", "export", "planned")
    assert (len(rows(export)), rows(export)[0]["reason"]) == (7, "'- it fits")
    assert "Ada" not in export.stdout
    assert "Already there: 7." in load(export.stdout_bytes, "planned").stderr
    load(export.stdout_bytes, "copy")
    assert tallies("copy") == tallies("planned")
    assert run("study", "export", "copy").stdout == export.stdout


def test_live_and_model_labelled_votes_stay_so(planned, load, run):
    load(run("study", "export", "planned", "--live").stdout_bytes, "copy", "--model-labelled")
    load(run("study", "export", "copy", "--live").stdout_bytes, "again")
    report = json.loads(run("study", "report", "again", "--json").stdout)
    assert (report["comparisons"], report["live"]["annotators"][0]["judge"]) == ([], "model")
    assert "--live" in run("study", "export", "again", fails=True).stderr


def test_a_fixed_sample_takes_no_new_items(planned, load):
    assert "does not put that item to the vote" in load(TABLE, "planned", fails=True).stderr
    assert len(planned.items()) == 9


def test_an_old_table_does_not_bring_withdrawn_votes_back(load, run):
    load(TABLE)
    withdraw(Study.open("s"), "ann")
    assert "has withdrawn: 3." in load(TABLE).stderr
    assert len(rows(run("study", "export", "s"))) == 1


def test_json_lines_hold_an_item_each(load, tallies):
    votes = [{"annotator": name, "choice": choice} for name, choice in ((7, "b"), (7, "a"), ("w", "b"))]
    line = {"prompt": "Hi", "system_a": "x", "system_b": "y", "reply_a": "", "reply_b": "Yo", "votes": votes}
    for _ in range(2):
        load(f"{json.dumps(line)}\n\n" * 2)
        assert tallies("s") == {("x", "y", "overall"): (0, 2, 0)}


def test_the_example_is_model_labelled(run):
    run("study", "import", "s", Path(__file__).parents[3] / "examples" / "votes.csv")
    assert json.loads(run("study", "report", "s", "--json").stdout)["model_labelled"]


awkward = st.text(st.sampled_from("=+-@'\",;\t\n\x00\x1b é😀a1"), max_size=8)


@per_example
@given(st.tuples(awkward, awkward, awkward), awkward)
def test_text_survives_the_round_trip_and_is_no_formula(tmp_path, texts, reason):
    prompt, *replies = texts
    source, path = Study.open_or_create(uuid.uuid4().hex), tmp_path / "votes.csv"
    item = Item("-1", (prompt,), "=x", "'@y", *replies, "")
    merge(source, [item], [Vote("-1", "ann", "+fit", "a", reason=reason)])
    save(vote_table.write(Selection(source)), path)
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(cell.lstrip().startswith((*"=+-@",)) for row in csv.reader(file) for cell in row)
    import_file(f"{source.name}-copy", path)
    copy = Study.open(f"{source.name}-copy")
    assert (copy.items(), copy.votes()) == ([item], source.votes())


@per_example
@given(st.integers(0, len(TABLE)), st.integers(0, 20), awkward)
def test_a_damaged_table_is_read_or_refused(tmp_path, start, length, noise):
    path, name = tmp_path / "votes.csv", uuid.uuid4().hex
    path.write_text(TABLE[:start] + noise + TABLE[start + length :], encoding="utf-8")
    try:
        assert import_file(name, path).merged.added == len(Study.open(name).votes()) > 0
    except SabartError:
        assert name not in study_names()

import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def pets(tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text("Dogs,IsA,pet,2\ndog,AtLocation,café\ncat,IsA,[b]pet\x1b[2J\nbroken\n", encoding="utf-8")
    return path


def test_import_use_and_delete(run, pets):
    result = run("kb", "import", pets)
    assert "Imported 3 triples, 5 concepts, 2 relations as pets." in result.stdout
    assert "is empty" in result.stdout
    assert "kb use pets" in result.stderr
    run("kb", "use", "Pets")
    assert json.loads(run("kb", "stats", "--json").stdout) == {"triples": 3, "concepts": 5, "relations": 2}
    listed = json.loads(run("kb", "list", "--json").stdout)
    assert [(entry["name"], entry["in_use"]) for entry in listed] == [("built-in", False), ("pets", True)]
    run("kb", "delete", "pets", input="n\n", fails=True)
    assert "pets" in run("kb", "list").stdout
    run("kb", "delete", "pets", "--yes")
    assert run("kb", "stats").stdout.startswith("built-in: 197,445 triples")


def test_a_damaged_base_is_listed_and_can_be_deleted(run, pets, home):
    run("kb", "import", pets)
    (home / "knowledge" / "imported" / "pets.db").write_bytes(b"oops")
    assert "damaged" in json.loads(run("kb", "list", "--json").stdout)[1]["problem"]
    assert "damaged" in run("kb", "use", "pets", fails=True).stderr
    run("kb", "delete", "pets", "--yes")


def test_show_and_search(run):
    shown = run("kb", "show", "Hot", "Dogs").stdout
    assert "hot dog in built-in" in shown
    assert "more with --all" in shown
    assert len(run("kb", "show", "hot dog", "--all").stdout.splitlines()) > len(shown.splitlines())
    triples = json.loads(run("kb", "show", "dog", "--json").stdout)["triples"]
    assert triples[0] == {
        "head": "dog",
        "relation": "CapableOf",
        "tail": "bark",
        "own": False,
        "retrieved": True,
    }
    assert sum(triple["retrieved"] for triple in triples) == 32
    assert run("kb", "search", "choc", "--limit", 1).stdout == "chocolate\n"


def test_a_concept_stays_text(run, pets):
    run("kb", "import", pets)
    shown = run("kb", "show", "cat", "--kb", "pets").stdout
    assert "[b]pet\ufffd[2j" in shown


def test_edits_reach_the_next_reply(run):
    def first_triple():
        reply = json.loads(run("reply", "I have a dog", "--json").stdout)
        return [reply["subgraphs"][0]["triples"][0][part] for part in ("head", "relation", "tail")]

    run("kb", "add", "Dogs", "used for", "truffle hunt")
    assert first_triple() == ["dog", "UsedFor", "truffle hunt"]
    run("kb", "remove", "dog", "used", "for", "truffle", "hunt")
    run("kb", "remove", "dog CapableOf bark")
    assert json.loads(run("kb", "edits", "--json").stdout)["removed"][0]["tail"] == "bark"
    run("kb", "restore", "dog", "capableof", "bark")
    assert first_triple() == ["dog", "CapableOf", "bark"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "choclate"], "Near matches: chocolate"),
        (["use", "nowhere"], "There are: built-in."),
        (["stats", "--kb", "../x"], "no knowledge base"),
        (["delete", "built-in"], "cannot be replaced or deleted"),
        (["add", "dog"], "head, relation, tail"),
        (["import", "missing.csv"], "does not exist"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, message):
    (line,) = run("kb", *arguments, fails=True).stderr.splitlines()
    assert message in line


def test_files_are_utf8_in_any_locale(run, pets):
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-m", "sabart_chat", "kb", "import", pets], env=ascii_only, check=True)
    assert "café" in run("kb", "show", "dog", "--kb", "pets").stdout

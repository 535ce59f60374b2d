"""What happens to the files: kills, a full disk, rivals, damage, and formats old and new."""

import gzip
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.importing.importer import import_file

FIXTURES = Path(__file__).parent / "fixtures"
PET = Triple("dog", "IsA", "pet")

# Builds the built-in index from a small file, or imports that file, and pauses half way until told to go on.
PAUSING = """
import pathlib, sys
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.importing.importer import import_file

def pause(label, done, total):
    if label.startswith("Indexing") and done == 2:
        print("paused", flush=True)
        input()

source = pathlib.Path(sys.argv[2])
catalog.shipped_triples = lambda: source
import_file(source, "mine", progress=pause) if sys.argv[1] == "import" else KnowledgeBase.open(progress=pause)
"""


@pytest.fixture
def source(tmp_path, monkeypatch, kb):
    """A small file in place of the shipped triples, with a cache of its own that has only the lexicon."""
    kb.mentions("dogs")
    cache = tmp_path / "cache" / "knowledge"
    cache.mkdir(parents=True)
    for lexicon in (Path(os.environ["SABART_CHAT_CACHE"]) / "knowledge").glob("lexicon-*.db"):
        shutil.copy(lexicon, cache)
    monkeypatch.setenv("SABART_CHAT_CACHE", str(cache.parent))
    path = tmp_path / "small.tsv"
    path.write_text("dog\tIsA\tpet\t1\n" + "".join(f"w{n}\tIsA\tword\t1\n" for n in range(3000)), "utf-8")
    monkeypatch.setattr(catalog, "shipped_triples", lambda: path)
    return path


def paused(job, source):
    command = [sys.executable, "-c", PAUSING, job, source]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "paused\n"
    return process


def drafts(folder):
    return list(folder.rglob(".*"))


def test_a_killed_import_leaves_the_old_base_and_a_rival_is_refused(source, imported, home):
    imported("cat,IsA,pet")
    with paused("import", source) as process:
        with pytest.raises(SabartError, match="Another import"):
            import_file(source, "mine")
        process.kill()
    assert KnowledgeBase.open("mine").stats().triples == 1
    assert drafts(home)
    assert import_file(source, "mine").stats.triples == 3001
    assert not drafts(home)


def test_a_killed_build_is_made_again(source):
    with paused("build", source) as process:
        process.kill()
    assert KnowledgeBase.open().triples("dog") == [PET]
    assert not drafts(source.parent / "cache")


def test_a_second_process_waits_for_the_first_one_s_build(source):
    labels = []
    with paused("build", source) as process:
        go_on = threading.Timer(0.2, process.communicate, ["\n"])
        go_on.start()
        assert KnowledgeBase.open(progress=lambda label, *_: labels.append(label)).triples("dog") == [PET]
        go_on.join()
    assert labels == []


@pytest.mark.parametrize("job", ["import", "build"])
def test_a_full_disk_is_named_and_the_next_try_works(source, imported, job):
    resource = pytest.importorskip("resource")
    work = (lambda: import_file(source, "mine")) if job == "import" else KnowledgeBase.open
    imported("cat,IsA,pet")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(SabartError, match="disk is full"):
            work()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert KnowledgeBase.open("mine").stats().triples == 1
    assert not drafts(source.parent)
    work()


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"\xff" * len(data),
    "holed": lambda data: data[:24576] + bytes(len(data) - 24576),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt_and_a_damaged_import_is_named(source, damage):
    KnowledgeBase.open().add("dog IsA friend")
    import_file(source, "mine")
    for path in *source.parent.rglob("built-in-*.db"), catalog.import_path("mine"):
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert KnowledgeBase.open().retrieve("dog")[0].neighbours == ["friend", "pet"]
    with pytest.raises(SabartError, match=r"damaged.*Import it again"):
        KnowledgeBase.open("mine").retrieve("dog")


def test_a_new_source_is_indexed_again_and_edits_stay(source):
    KnowledgeBase.open().add("dog IsA friend")
    source.write_text("dog\tIsA\tanimal\t1\n", "utf-8")
    assert KnowledgeBase.open().subgraph("dog").neighbours == ["friend", "animal"]


def test_an_open_base_outlives_its_replacement(imported):
    _, old = imported("dog,IsA,pet")
    _, new = imported("cat,IsA,pet")
    assert (old.triples("pet"), new.subgraph("pet").neighbours) == ([PET], ["cat"])
    assert old.fingerprint != new.fingerprint


@pytest.mark.parametrize("name", ["imported/mine.db", "personal.db"])
def test_a_newer_format_is_refused(imported, home, name):
    imported("dog,IsA,pet")[1].add("dog IsA friend")
    with closing(sqlite3.connect(home / "knowledge" / name)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(SabartError, match="newer sabart-chat"):
        KnowledgeBase.open("mine").retrieve("dog")


def test_format_1_still_opens(home):
    (home / "knowledge" / "imported").mkdir(parents=True)
    for fixture, name in ("index-1.db.gz", "imported/pets.db"), ("personal-1.db.gz", "personal.db"):
        (home / "knowledge" / name).write_bytes(gzip.decompress((FIXTURES / fixture).read_bytes()))
    kb = KnowledgeBase.open()
    assert kb.name == "pets"
    assert kb.retrieve("dogs")[0].triples == (Triple("dog", "NotDesires", "bath"), PET)
    assert kb.edits().removed == (Triple("dog", "CapableOf", "bark"),)


def test_replies_need_no_dictionary_and_no_heavy_library(kb):
    kb.mentions("dogs")
    script = """
import sys
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.words import inflections
assert KnowledgeBase.open().retrieve("singing dogs") and inflections("dog")
assert not {"simplemma", "lemminflect", "sqlite_utils", "numpy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("file", "garbling"),
    [
        ("personal.db", "UPDATE state SET revision = 'x'"),
        ("personal.db", "UPDATE edits SET tail = x'00'"),
        ("imported/mine.db", "UPDATE relations SET triples = 'x'"),
    ],
)
def test_a_garbled_value_is_reported_as_damage(imported, home, file, garbling):
    imported("dog,IsA,pet\n")[1].add("dog IsA friend")
    with closing(sqlite3.connect(home / "knowledge" / file, isolation_level=None)) as connection:
        connection.execute(garbling)
    with pytest.raises(SabartError, match="is damaged"):
        KnowledgeBase.open("mine").stats()


def test_a_garbled_neighbour_is_not_retrieved_as_a_concept(imported):
    imported("dog,IsA,pet\n")
    with closing(sqlite3.connect(catalog.import_path("mine"), isolation_level=None)) as connection:
        connection.execute("UPDATE links SET neighbour = x'00ff'")
    with pytest.raises(SabartError, match="is damaged"):
        KnowledgeBase.open("mine").retrieve("dog")

import gzip
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.importing.importer import import_file


def assertion(start, relation, end, weight=1.0):
    details = json.dumps({"surfaceText": 'a 5" [[nail]] is "sharp', "weight": weight})
    return f"/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{details}\n"


DUMP = (
    assertion("/c/en/bank/n/wn/group", "IsA", "/c/en/business/n")
    + assertion("/c/en/bank/n/wikt/en_2", "PartOf", "/c/en/river", 3.5)
    + assertion("/c/en/bank", "IsA", "/c/en/business", 2.0)
    + assertion("/c/en/banks", "FormOf", "/c/en/bank")
    + assertion("/c/en/café", "NotUsedFor", "/c/en/ice_skating")
    + assertion("/c/fr/banque", "Synonym", "/c/en/bank")
    + assertion("/c/fr/pains", "FormOf", "/c/fr/pain")
    + assertion("/c/en/bank", "ExternalURL", "http://example.org/bank")
    + "/a/[/r/IsA/\t/r/IsA\t/c/en/cut\n"
)


def skipped(report):
    return {entry.reason: (entry.rows, entry.first_line) for entry in report.skipped}


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())])
def test_the_official_dump(imported, pack):
    report, kb = imported(pack(DUMP))
    assert kb.triples("bank") == [Triple("bank", "PartOf", "river"), Triple("bank", "IsA", "business")]
    assert kb.retrieve("cafes")[0].triples == (Triple("café", "NotUsedFor", "ice skating"),)
    assert skipped(report) == {
        "an end is not a term in the language 'en'": (3, None),
        "it is not four fields and JSON, separated by tabs": (1, 9),
        "the head and the tail are one concept": (1, None),
        "it repeats another row": (1, None),
    }


def test_another_language_keeps_its_spellings(imported):
    _, kb = imported(DUMP, language="fr")
    assert kb.triples("pain") == [Triple("pains", "FormOf", "pain")]


@pytest.mark.parametrize(
    "text",
    [
        "dog\tIsA\tpet\t1.5\ndog\tUsedFor\tguard house\t2\n",
        'dog,IsA,pet,1.5\r\n\r\n,,,\r\nDogs, used for, "Guard_House",2',
        "\ufeffFacts;;;\nTail;Weight (0-5);HEAD;Rel;Note\npet;1,5;dog;is a;x\nguard house;2;dog;usedfor;\n",
        '"subject"|"predicate"|"object"|"score"\n"dog"|"IsA"|"pet"|1.5\n"dog"|"UsedFor"|"guard house"|"2"\n',
        'head,relation,tail,weight,note\ndog,IsA,pet,1.5,"so,\nwe, say, it"\ndog,UsedFor,guard house,2,\n',
        "IsA\tdog\tpet\t1.5\nUsedFor\tdog\tguard house\t2\n",
        "dog\tpet\tIsA\t1.5\ndog\tguard house\tUsedFor\t2\n",
        '{"csk_entities": [], "csk_triples": ["dog, UsedFor, guard house", "dog, IsA, pet"]}',
    ],
)
def test_files_as_people_save_them(imported, text):
    report, kb = imported(text)
    assert kb.triples("dog") == [Triple("dog", "UsedFor", "guard house"), Triple("dog", "IsA", "pet")]
    assert (report.stats.triples, report.skipped) == (2, [])


@pytest.mark.parametrize("separator", "\t,")
def test_a_lone_quotation_mark_swallows_no_rows(imported, separator):
    rows = ['"open|IsA|word', '5" nail|IsA|fastener', "null|IsA|nan", 'cat|IsA|pet"']
    report, kb = imported("\n".join(rows).replace("|", separator))
    assert report.stats.triples == 4
    assert kb.triples("null") == [Triple("null", "IsA", "nan")]


def test_concepts_are_found_as_posts_name_them(imported):
    names = [
        "Dogs",
        "ice_cream",
        "Zorblaxes",
        "C++",
        "Node.js",
        "Bank of England",
        "time machine",
        "swimming",
    ]
    _, kb = imported("".join(f"{name}\tIsA\ttopic\n" for name in [*names, "ice", "C#"]))
    post = "My dog, ice creams, a zorblax, c++, node.js, the bank of england, time machines and a swim"
    assert [m.concept for m in kb.mentions(post)] == [
        "dog", "ice cream", "zorblaxes", "c++", "node.js", "bank of england", "time machine", "swimming",
    ]  # fmt: skip


def test_spellings_merge_but_words_of_their_own_do_not(imported):
    text = "birds,CapableOf,sing\nbird,HasA,wing\nwheel,HasA,spoke\nparrot,CapableOf,speak\nsaw,IsA,tool\n"
    _, kb = imported(text)
    assert kb.retrieve("birds")[0].neighbours == ["sing", "wing"]
    assert [s.neighbours for s in kb.retrieve("spokes, speaking, saws")] == [["wheel"], ["parrot"], ["tool"]]
    _, kb = imported(text, keep_spellings=True)
    assert kb.subgraph("birds").neighbours == ["sing"]


def test_each_skipped_row_has_its_reason(imported):
    rows = [
        "a,IsA,b",
        "dog,IsA",
        "a,IsA,c,heavy",
        "a,IsA,d,-1",
        "a,IsA,e,nan",
        "a,IsA,f,1,2",
        f"a,IsA,{'g' * 201}",
    ]
    assert skipped(imported("\n".join(rows))[0]) == {
        "the head, relation or tail is empty": (1, 2),
        "its weight is not a plain number": (1, 3),
        "its weight is not a number above zero": (2, 4),
        "it has over 4 cells": (1, 6),
        "a name is over 200 characters long": (1, 7),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it has no rows"),
        (b"just some prose\n", "no triples to import"),
        ("café,IsA,place".encode("latin-1"), "not UTF-8"),
        (gzip.compress(DUMP.encode() * 500, mtime=0)[:-40], "cut short"),
        (b'{"turns": []}', "resource.txt"),
        (b"relation,tail,weight\nIsA,pet,1", "must name the columns"),
        (b"x" * 2_000_000, "characters long"),
    ],
    ids=range(7),
)
def test_a_bad_file_leaves_the_old_base(imported, content, message):
    imported("dog,IsA,pet")
    with pytest.raises(SabartError, match=message):
        imported(content)
    assert KnowledgeBase.open("mine").triples("dog") == [Triple("dog", "IsA", "pet")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_half_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SabartError, match="not a regular file"):
        import_file(tmp_path / "pipe")


def test_only_a_given_name_replaces_a_base(tmp_path):
    path = tmp_path / "My Facts.tsv.gz"
    path.write_bytes(gzip.compress(b"dog\tIsA\tpet\n"))
    assert import_file(path).name == "my-facts"
    for name, message in (None, "exists"), ("built-in", "cannot be replaced"), ("../x", "cannot name"):
        with pytest.raises(SabartError, match=message):
            import_file(path, name)
    assert import_file(path, "My-Facts").name == "my-facts"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.text("ab é'_.,;%\0\x1b1", min_size=1, max_size=4), min_size=1, max_size=5), max_size=8
    )
)
def test_every_row_is_imported_or_reported(imported, rows):
    lines = ["\t".join(["x" + row[0], *row[1:]]) for row in rows]
    report, _ = imported("\n".join(["head\trelation\ttail\tweight", "dog\tIsA\tpet", *lines]))
    assert report.stats.triples + sum(entry.rows for entry in report.skipped) == len(lines) + 1

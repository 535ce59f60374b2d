import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.dialogues.reader import read_pairs
from sabart_chat.core.errors import SabartError
from sabart_chat.experiments.data import prepare as preparing
from sabart_chat.experiments.data.linking import linked
from sabart_chat.experiments.data.prepare import prepare
from sabart_chat.experiments.data.ragged import Ragged, RaggedWriter
from sabart_chat.experiments.training.origin import Origin
from sabart_chat.knowledge.base import KnowledgeBase

EXAMPLES = Path(__file__).parents[3] / "examples" / "dialogues.jsonl"


@pytest.fixture(scope="module")
def tokens():
    return Origin.of_base().tokens()


@pytest.fixture
def kb():
    return KnowledgeBase.open()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "cache_dir", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "dialogues"


@given(st.lists(st.lists(st.integers(0, 2**31 - 1)), min_size=1), st.integers(1, 3))
def test_ragged_rows_come_back_whenever_they_were_flushed(tmp_path_factory, rows, every):
    folder = tmp_path_factory.mktemp("ragged")
    writer = RaggedWriter(folder, "rows")
    for row in rows:
        if writer.append(row) % every == 0:
            writer.flush()
    writer.flush()
    ids, mask = Ragged(folder, "rows").padded(np.arange(len(rows)))
    assert [row[real].tolist() for row, real in zip(ids, mask, strict=True)] == rows
    assert not ids[~mask].any()


def test_tables_hold_what_retrieval_and_the_tokenizer_give(tokens, kb, monkeypatch):
    monkeypatch.setattr(preparing, "CHUNK_CHARACTERS", 1000)
    tables = prepare(EXAMPLES, tokens, kb)
    for number, (pair, row) in enumerate(zip(read_pairs(EXAMPLES), tables.pairs, strict=True)):
        post = pair.turns[-1]
        assert (row["context"], row["conversation"]) == (len(pair.turns), pair.conversation)
        assert tables.turns[row["reply"]] == tokens.pieces(pair.reply)
        assert tables.lowered[row["reply"] - 1] == tokens.pieces(post.lower())
        graph = kb.retrieve(post)
        stored = [tuple(tables.triples[t] for t in tables.subgraphs[s][1:]) for s in tables.graphs[number]]
        assert stored == [subgraph.triples for subgraph in graph]
        links = [triple for subgraph in linked(post, pair.reply, graph) for triple in subgraph.triples]
        assert [tables.triples[t] for t in tables.links[number]] == links


def test_a_file_is_prepared_once_even_by_two_at_once(tokens, kb):
    finished = []

    def watch(label, done, total):
        finished.extend([label] * (done == total))

    with ThreadPoolExecutor(2) as pool:
        folders = set(pool.map(lambda _: prepare(EXAMPLES, tokens, kb, watch).folder, range(3)))
    assert (len(folders), finished) == (1, ["Preparing dialogues.jsonl"])


def test_a_change_to_the_file_or_the_graph_prepares_it_again(tokens, kb, tmp_path):
    data = tmp_path / "pairs.tsv"
    data.write_text("My dog.\tA zeppelin.\n", "utf-8")
    assert prepare(data, tokens, kb).statistics.linked_share == 0
    kb.add("dog RelatedTo zeppelin")
    assert prepare(data, tokens, kb).statistics.linked_share == 1
    data.write_text("My dog.\tA zeppelix.\n", "utf-8")
    assert prepare(data, tokens, kb).statistics.linked_share == 0


def test_a_late_error_leaves_no_tables(tokens, kb, tmp_path, cache, monkeypatch):
    monkeypatch.setattr(preparing, "CHUNK_CHARACTERS", 1000)
    data = tmp_path / "cut.jsonl"
    data.write_bytes(EXAMPLES.read_bytes() + b'{"turns": [')
    with pytest.raises(SabartError, match="line 65"):
        prepare(data, tokens, kb)
    assert not [entry for entry in cache.iterdir() if entry.is_dir()]


@pytest.mark.parametrize(
    ("start", "message"), [("", "line 1: over"), ("Prose.\n" * 30, "no dialogue format")]
)
def test_a_hopeless_file_is_refused_before_it_is_unpacked(tokens, kb, tmp_path, start, message):
    data = tmp_path / "bomb.gz"
    data.write_bytes(gzip.compress(start.encode() + b"a" * 2**23)[:-9])  # reading to its end would fail
    with pytest.raises(SabartError, match=message):
        prepare(data, tokens, kb)


def test_damaged_tables_are_not_trained_on(tokens, kb):
    values = prepare(EXAMPLES, tokens, kb).folder / "turns.values"
    values.write_bytes(values.read_bytes()[:40])
    with pytest.raises(SabartError, match="Delete that folder"):
        prepare(EXAMPLES, tokens, kb)


def test_data_stats_counts_a_corpus_with_its_own_graphs(run, tmp_path):
    triples, records = tmp_path / "triples.tsv", tmp_path / "records.txt"
    triples.write_text("tea\tIsA\tdrink\ncow\tHasA\tmilk\ncup\tUsedFor\ttea\nowl\tIsA\tbird\n", "utf-8")
    rows = [
        {
            "post": ["milk", "tea"],
            "response": ["two", "cups"],
            "post_triples": [1, 2],
            "all_triples": [[1], [2, 0]],
        },
        {"post": ["tea", "?"], "response": ["no"], "post_triples": [1, 0], "all_triples": [[0]]},
    ]
    records.write_text("\n".join(map(json.dumps, rows)), "utf-8")
    assert json.loads(run("data", "stats", records, "--triples", triples, "--json").stdout) == {
        str(records): {
            "conversations": 2, "pairs": 2, "vocabulary": 5, "entities": 5, "triples": 3,
            "entities_per_post": 2, "entities_per_response": 0.5,
            "subgraphs_per_pair": 1.5, "triples_per_pair": 2, "linked_share": 0.5,
        }
    }  # fmt: skip
    assert "50.0%" in run("data", "stats", records, "--triples", triples).stdout


def test_data_pairs_prints_a_file_that_reads_back(run, tmp_path):
    (tmp_path / "pairs.jsonl").write_text(run("data", "pairs", EXAMPLES).stdout, "utf-8")
    assert list(read_pairs(tmp_path / "pairs.jsonl")) == list(read_pairs(EXAMPLES))

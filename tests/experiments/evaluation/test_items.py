import json

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.request import Decoding
from sabart_chat.experiments.evaluation import items as module
from sabart_chat.experiments.evaluation.items import Setup, load_items, neighbours


@pytest.fixture
def numbered(tmp_path):
    path = tmp_path / "numbered.jsonl"
    lines = (json.dumps({"turns": [f"Post {n}", f"Reply {n}", f"More {n}"]}) for n in range(50))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def test_a_limit_is_a_seeded_sample_of_the_whole_file_in_its_order(bare_engine, numbered):
    def sample(limit, seed):
        items, in_file = load_items(
            Setup(numbered, limit=limit, decoding=Decoding(seed=seed)), bare_engine.knowledge
        )
        assert in_file == 100
        assert all(item.reference.endswith(f" {item.place // 2}") for item in items)
        return [item.place for item in items]

    places = sample(20, seed=0)
    assert len(places) == 20 and places == sorted(places) and places[0] < 25 and places[-1] > 75
    assert places == sample(20, seed=0) != sample(20, seed=1)
    assert sample(1000, seed=0) == list(range(100))


def test_a_file_past_the_limit_needs_a_sample(bare_engine, numbered, monkeypatch):
    monkeypatch.setattr(module, "MAX_PAIRS", 10)
    with pytest.raises(SabartError, match=r"over 10 pairs.*--limit"):
        load_items(Setup(numbered), bare_engine.knowledge)
    assert len(load_items(Setup(numbered, limit=10), bare_engine.knowledge)[0]) == 10


def test_use_counts_the_neighbours_that_are_new_to_the_post(bare_engine, tmp_path):
    (tmp_path / "one.csv").write_text("post,response\nA cup of coffee.,Hello.\n", encoding="utf-8")
    (item,), _ = load_items(Setup(tmp_path / "one.csv"), bare_engine.knowledge)
    assert {"cup", "sugar", "mug"} <= neighbours(item.graph)
    assert item.used_by("Sugar? Two sugars in the cup, and more in the mugs, on Neptune.") == {"sugar", "mug"}
    with pytest.raises(SabartError, match="the oracle has no pairs"):
        load_items(Setup(tmp_path / "one.csv", "oracle"), bare_engine.knowledge)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"retrieval": "given"}, "needs --triples"),
        ({"triples": "t.tsv"}, "Add --retrieval given"),
        ({"retrieval": "best"}, "no retrieval"),
        ({"limit": 0}, "from 1 to"),
    ],
)
def test_settings_that_cannot_hold_are_refused(numbered, settings, message):
    with pytest.raises(SabartError, match=message):
        Setup(numbered, **settings)

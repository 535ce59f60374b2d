import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.edited import Stats

GOLDENS = Path(__file__).parents[1] / "fixtures" / "goldens.jsonl"
NAMES = st.sampled_from(["ant", "bee", "cow", "dog", "eel", "fox"])
TRIPLES = st.builds(Triple, NAMES, st.sampled_from(["IsA", "HasA"]), NAMES).filter(lambda t: t.head != t.tail)


def test_the_built_in_graph_ranks_as_it_did_in_training(kb):
    records = map(json.loads, GOLDENS.read_text(encoding="utf-8").splitlines())
    subgraphs = [subgraph for record in records for subgraph in record["subgraphs"]]
    assert len(subgraphs) > 10
    for expected in subgraphs:
        assert list(kb.subgraph(expected["concept"]).triples) == [Triple(*t) for t in expected["triples"]]
    assert kb.stats() == Stats(197_445, 73_495, 23)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.dictionaries(TRIPLES, st.sampled_from([0.1, 0.2, 0.3, 1.0]), min_size=1, max_size=25))
def test_any_graph_ranks_by_summed_weight_then_degree_then_name(imported, weights):
    _, kb = imported("".join(f"{t.head}\t{t.relation}\t{t.tail}\t{w}\n" for t, w in weights.items()))
    edges = defaultdict(lambda: defaultdict(list))
    for triple, weight in weights.items():
        edges[triple.head][triple.tail].append((-weight, triple))
        edges[triple.tail][triple.head].append((-weight, triple))
    for concept, own in edges.items():
        ranked = sorted((round(sum(w for w, _ in links), 3), -len(edges[n]), n) for n, links in own.items())
        assert list(kb.subgraph(concept).triples) == [min(own[n])[1] for *_, n in ranked]
        for neighbour, links in own.items():
            assert kb.between(concept, neighbour) == [triple for _, triple in sorted(links)]


def test_a_left_out_neighbour_makes_room_for_the_next(kb):
    top = kb.subgraph("dog").neighbours
    rest = kb.subgraph("dog", without=top[:3]).neighbours
    assert (len(rest), rest[:29]) == (32, top[3:])


def test_a_vague_neighbour_ranks_last(imported):
    _, kb = imported("dog,Desires,something,9\ndog,Desires,bone,1\n")
    assert kb.subgraph("dog").neighbours == ["bone", "something"]


def test_any_thread_may_retrieve(kb):
    posts = ["dogs and cats", "I love coffee", "an exam tomorrow", "a car"] * 10
    kb.add("dog IsA zorblax")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(kb.retrieve, posts)) == [kb.retrieve(post) for post in posts]

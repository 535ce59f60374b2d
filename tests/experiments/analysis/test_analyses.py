import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.graph import Mention, Subgraph, Triple
from sabart_chat.experiments.analysis.cases import Marked, case, draw_lines
from sabart_chat.experiments.analysis.embeddings import embedding_map, mixing
from sabart_chat.experiments.analysis.images import _knowledge_use, _wrapped
from sabart_chat.experiments.analysis.knowledge_use import MAX_GROUPS, knowledge_use
from sabart_chat.experiments.evaluation.items import Item
from sabart_chat.experiments.metrics.sample import Sample, Texts


def use(retrieved, used, name="a"):
    sample = Sample(Texts([""] * len(used)), np.arange(len(used)), concepts_used=used)
    return knowledge_use(retrieved, {name: sample})


def item(post, concept="dog", neighbours=("bone", "cat")):
    triples = tuple(Triple(concept, "RelatedTo", neighbour) for neighbour in neighbours)
    return Item(0, 0, (post,), "", (Subgraph(concept, triples),) if triples else ())


def test_pairs_are_grouped_by_the_concepts_retrieved():
    found = use([0, 1, 32, 33, 256], [0, 1, 2, 1, 4])
    groups = [(group.label, group.pairs, group.used["a"]) for group in found.groups]
    assert groups == [("0", 1, 0), ("1-32", 2, 1.5), ("33-64", 1, 1), ("225-256", 1, 4)]
    assert (found.bin_width, found.distribution[:5]) == (8, [0.4, 0, 0, 0, 0.4])
    assert found.overall["a"].value == 1.6


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=9))
def test_the_groups_hold_every_pair_once(retrieved):
    found = use(retrieved, [1] * len(retrieved))
    assert len(found.groups) <= MAX_GROUPS + 1 and sum(found.distribution) == pytest.approx(1)
    assert [g.pairs for g in found.groups] == [
        sum(g.low <= n <= g.high for n in retrieved) for g in found.groups
    ]
    assert sum(group.pairs for group in found.groups) == len(retrieved)


@pytest.mark.parametrize("first_kind", [200, 100])
def test_mixing_is_1_for_one_cloud_and_0_for_two(first_kind):
    vectors, kinds = np.random.default_rng(0).normal(size=(400, 8)), np.arange(400) < first_kind
    assert mixing(vectors, kinds) == pytest.approx(1, abs=0.1)
    assert mixing(vectors + np.where(kinds, 5, -5)[:, None], kinds) == 0


def test_the_map_shows_a_gap_where_there_is_one():
    def embed(texts):
        noise = np.random.default_rng(0).normal(size=(len(texts), 8))
        return noise + [[5] if text.startswith("concept") else [-5] for text in texts]

    items = [item(f"word{n}", neighbours=[f"concept{n}", f"concept{n}b", f"word{n}"]) for n in range(20)]
    found = embedding_map(items, embed)
    assert len(found.words) == len(found.concepts) == 20 and found.mixing == 0
    words, concepts = (np.array([(p.x, p.y) for p in points]) for points in (found.words, found.concepts))
    assert np.linalg.norm(words.mean(0) - concepts.mean(0)) > 0.5
    assert embedding_map(items[:5], embed) is None


def test_a_case_marks_mentions_in_the_post_and_new_concepts_in_replies():
    found = case(1, [item("Dogs\nchase cats.")], {"a": ["The cat hid the dog's bones."]})
    marked = [[m.text[c.start : c.end] for c in m.concepts] for m in (found.post, *found.replies)]
    assert marked == [["Dogs"], ["bones"]]


def test_cases_run_from_short_posts_to_long_and_all_have_graphs():
    items = [item("dog" + "!" * n) for n in (9, 0, 8, 1)] + [item("hi", neighbours=())]
    for seed in range(5):
        short, long = draw_lines(items, 2, seed)
        assert short in (2, 4) and long in (1, 3)
    assert draw_lines(items, 9) == [2, 4, 3, 1]
    assert draw_lines(items[4:], 2) == draw_lines(items, 0) == []


def test_an_images_marks_follow_the_text_across_lines():
    text = "so " * 40 + "bone."
    (label, _, first), (no_label, plain, second) = _wrapped(Marked("a", text, [Mention("bone", 120, 124)]))
    assert (label, no_label, first.strip(), second.strip()) == ("a", "", "", "bone")
    assert plain.endswith("so     .") and len(plain) == len(second)


def test_a_letter_that_the_font_lacks_takes_one_place():
    ((_, plain, bold),) = _wrapped(Marked("a", "危 é bone", [Mention("bone", 4, 8)]))
    assert (plain, bold) == ("\ufffd é     ", "    bone")


def test_a_long_name_does_not_crush_the_panels():
    figure = _knowledge_use(use([3, 9], [0, 1], "runs/sweep/" * 6 + "best:sabart"), "")
    figure.draw_without_rendering()
    assert min(axes.get_position().width for axes in figure.axes) > 0.3

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.stats import binom, binomtest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph
from sabart_chat.core.reply import Reading, Reply
from sabart_chat.core.request import Decoding
from sabart_chat.studies.sampling import forecast
from sabart_chat.studies.sampling.contestants import Generated
from sabart_chat.studies.sampling.outlook import outlook
from sabart_chat.studies.sampling.prompts import Prompt, Prompts
from tests.studies.building import draft_of, frozen, numbered_prompts


def systems(count, prompts, differ_every=1):
    return [
        frozen(f"s{s}", (f"Reply {s if n % differ_every == 0 else ''}" for n in range(prompts)))
        for s in range(count)
    ]


def scripted(name, **fields):
    def generate(requests):
        return (
            Reply(variant=name, system=name, text=f"{len(name)} {r.subgraphs}", **fields) for r in requests
        )

    return Generated(name, name, Decoding(), generate)


def queues(draft):
    items = {item.key: item for item in draft.items}
    return [
        [(items[place.item], place.first) for place in draft.assignments if place.seat == seat]
        for seat in range(draft.plan.annotators)
    ]


def test_identical_replies_are_counted_but_never_dealt_and_the_seed_fixes_the_sample():
    first, again, other = (
        draft_of(numbered_prompts(200), systems(2, 200, differ_every=3), items=20, seed=seed)
        for seed in (1, 1, 2)
    )
    kinds = Counter(item.kind for item in first.items)
    assert kinds["compared"] == 20 < kinds["identical"]
    assert outlook(first).pairs[0].drawn == kinds.total()
    assert {item.kind for queue in queues(first) for item, _ in queue} == {"compared"}
    assert first == again
    assert {item.turns for item in first.items} != {item.turns for item in other.items}


def test_prompts_that_run_out_stop_the_draw_with_a_remedy_that_works():
    arguments = numbered_prompts(30), systems(3, 30)
    with pytest.raises(SabartError, match=r"at least 75 prompts.*are 30.*--reuse-prompts.*--allow-fewer"):
        draft_of(*arguments, items=25)
    fewer = draft_of(*arguments, items=25, allow_fewer=True)
    assert (fewer.design.plan.items, len(fewer.items)) == (10, 30)
    reused = draft_of(*arguments, items=25, reuse_prompts=True)
    assert (len(reused.items), outlook(reused).conversations_met_again) == (75, 50)
    with pytest.raises(SabartError, match="differ on 0 of 30"):
        draft_of(arguments[0], [frozen("x", ["Hi."] * 30), frozen("y", ["hi"] * 30)], allow_fewer=True)


@pytest.mark.parametrize(
    ("items", "reuse", "most_asked"), [(200, False, 0), (150, False, 99), (400, True, 99)]
)
def test_a_draw_that_cannot_succeed_stops_before_the_long_work(items, reuse, most_asked):
    asked = set()

    class Watched(list):
        def __getitem__(self, number):
            asked.add(number)
            return super().__getitem__(number)

    contestants = [replace(one, replies=Watched(one.replies)) for one in systems(3, 500, differ_every=3)]
    with pytest.raises(SabartError, match="needs at least"):
        draft_of(numbered_prompts(500), contestants, items=items, reuse_prompts=reuse)
    assert len(asked) <= most_asked


@given(st.integers(0, 999))
def test_a_draw_that_only_just_succeeds_is_not_given_up(seed):
    assert (
        draft_of(numbered_prompts(60), systems(2, 60, differ_every=3), items=20, seed=seed).plan.items == 20
    )


@given(
    items=st.integers(3, 12),
    count=st.integers(2, 3),
    votes=st.integers(1, 3),
    spare=st.integers(0, 2),
    seed=st.integers(0, 99),
)
def test_queues_are_even_balanced_and_hold_no_conversation_twice(items, count, votes, spare, seed):
    settings = {"items": items, "votes_per_item": votes, "annotators": votes + spare, "seed": seed}
    dealt = queues(draft_of(numbered_prompts(40), systems(count, 40), screening=2, **settings))
    compared = Counter(item.key for queue in dealt for item, _ in queue if item.kind == "compared")
    assert list(compared.values()) == [votes] * items * (count * (count - 1) // 2)
    assert max(map(len, dealt)) - min(map(len, dealt)) <= 1
    for queue in dealt:
        assert len({item.conversation for item, _ in queue}) == len(queue)
        assert sum(item.kind == "screening" for item, _ in queue) == 2
        sides = Counter((item.system_a, item.system_b, first) for item, first in queue)
        assert all(abs(sides[a, b, "a"] - sides[a, b, "b"]) <= 1 for a, b, _ in sides)


def test_each_annotator_has_their_own_order_and_sides():
    one, two, _ = queues(draft_of(numbered_prompts(40), systems(2, 40), items=40))
    assert [item for item, _ in one] != [item for item, _ in two]
    assert 5 < len(set(one) & set(two)) < 35


def test_with_enough_annotators_a_reused_prompt_is_met_once():
    draft = draft_of(numbered_prompts(10), systems(3, 10), items=10, reuse_prompts=True, annotators=9)
    assert outlook(draft).conversations_met_again == 0


def test_every_conversation_gives_one_item_first_and_its_items_stay_in_order():
    prompts = Prompts("a test", [Prompt(f"chat {n // 10}", (f"{n:02}",)) for n in range(40)])
    for queue in queues(draft_of(prompts, systems(2, 40), items=12)):
        for chat in range(4):
            posts = [item.turns for item, _ in queue if item.conversation == f"chat {chat}"]
            assert len(posts) == 3 and posts == sorted(posts)


def test_repeats_and_giveaways_are_left_out_and_counted():
    replies = [
        "I am FlowBot-2.",
        "Call me Claude.",
        "As a language model, no.",
        "You are human.",
        "Fine.",
        "Fine.",
    ]
    prompts = Prompts("a test", [Prompt(str(n), (f"Post {min(n, 4)}",)) for n in range(6)])
    others = [frozen("claude", ["Hm."] * 6), frozen("human", ["Ah."] * 6)]
    draft = draft_of(prompts, [frozen("flowbot-2", replies), *others], allow_fewer=True, reuse_prompts=True)
    assert {item.reply_a for item in draft.items if item.system_a == "flowbot-2"} == {
        "You are human.",
        "Fine.",
    }
    assert draft.design.left_out == {"repeated prompts": 1, "items that name a system": 6}


def test_an_item_shows_as_much_as_either_system_read():
    readers = [scripted("x", reading=Reading(1, 6)), scripted("yy", reading=Reading(2))]
    (item,) = draft_of(numbered_prompts(1), readers, items=1).items
    assert item.turns == ("That is a big job!", "Which drink goes on shelf 0?")
    (item,) = draft_of(numbered_prompts(1), [readers[0], frozen("z", ["Tea."])], items=1).items
    assert item.turns == ("…drink goes on shelf 0?",)


def test_the_control_gets_a_graph_that_shares_no_concept_with_its_post():
    prompts = Prompts("a test", [Prompt(post, (post,)) for post in ("dog", "dog cat", "sun", "?")])
    real = scripted("x")
    control = Generated(
        "c", "x", Decoding(), real.generate, lambda post: [Subgraph(w, ()) for w in post.split() if w != "?"]
    )
    draft = draft_of(prompts, [real, control], items=4)
    for item in draft.items:
        assert "Subgraph" in item.reply_b and not any(
            f"'{word}'" in item.reply_b for word in item.prompt.split()
        )
    assert [system.origin for system in draft.design.systems] == ["variant", "control"]


@pytest.mark.parametrize(("items", "rate", "tests"), [(100, 0.65, 2), (40, 0.8, 6), (4, 0.9, 1)])
def test_power_is_the_chance_that_scipys_sign_test_finds_the_winner(items, rate, tests):
    n = round(items * 0.75)
    found = [wins for wins in range(n // 2 + 1, n + 1) if binomtest(wins, n).pvalue <= 0.05 / tests]
    assert forecast.power(items, rate, tests) == pytest.approx(binom.pmf(found, n, rate).sum())

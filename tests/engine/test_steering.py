import re

import pytest

from sabart_chat import Decoding, Engine, Request, SabartError, Steering, Triple

BEACH = "I'm going to the beach this weekend!"
GRAPH_VARIANTS = ["sabart-plus", "sabart", "no-st-agg", "no-dy-agg"]


@pytest.fixture
def steer(bare_engine):
    return lambda post=BEACH, system="sabart-plus", **how: bare_engine.reply(
        post, system, steering=Steering(**how)
    )


def concepts(reply):
    return [subgraph.concept for subgraph in reply.subgraphs]


def test_a_pin_is_named_and_marked_as_forced(bare_engine):
    plus, *papers, bare = bare_engine.compare(
        BEACH, [*GRAPH_VARIANTS, "no-kg"], steering=Steering(pin="surf")
    )
    for reply in (plus, *papers):
        forced = next(appearance for appearance in reply.appearances if appearance.forced)
        assert re.fullmatch("surf(s|ed|ing)?", reply.text[forced.start : forced.end], re.IGNORECASE)
        assert "surf" in reply.used
    assert plus.focus == plus.pinned
    assert concepts(plus) == ["beach", "weekend"]
    assert [[t.triple for s in reply.subgraphs for t in s.triples] for reply in papers] == [[plus.pinned]] * 3
    assert (bare.pinned, bare.text) == (None, bare_engine.reply(BEACH, "no-kg").text)
    assert "no effect" in bare.notices[0]


@pytest.mark.parametrize("strategy", ["plain", "greedy", "sample"])
def test_every_decoding_names_a_pin_of_several_tokens(bare_engine, strategy):
    reply = bare_engine.reply(BEACH, steering=Steering(pin="seashell"), decoding=Decoding(strategy))
    assert re.search(r"\bseashells?\b", reply.text, re.IGNORECASE)


@pytest.mark.parametrize("pin", ["atomic clock", "lieutenant", "mouth noise", "vague", "yore"])
def test_an_unlikely_pin_stands_inside_a_finished_sentence(steer, pin):
    text = steer("I am so thankful for everything in my life right now.", pin=pin).text
    inflected = " ".join(f"{word}(s|ed|ing)?" for word in pin.split())  # which form wins varies with the CPU
    (sentence,) = (part for part in re.split(r"(?<=[.!?]) ", text) if re.search(inflected, part.lower()))
    assert text.endswith((".", "!", "?"))
    assert len(sentence.split()) > len(pin.split()) + 1


@pytest.mark.parametrize(
    ("post", "pin", "pattern"),
    [
        ("The kitchen is a mess after dinner.", "wash dish", r"wash\w* (\w+ )?dishes"),
        ("How did you meet your wife?", "fall love", r"f[ae]ll\w* in love"),
    ],
)
def test_a_phrase_gets_its_small_words_and_is_marked_whole(steer, post, pin, pattern):
    reply = steer(post, pin=pin)
    (forced,) = (appearance for appearance in reply.appearances if appearance.forced)
    assert re.fullmatch(pattern, reply.text[forced.start : forced.end], re.IGNORECASE)
    assert (forced.concept, reply.notices) == (pin, ())


def test_sampling_varies_a_forced_reply_by_its_seed(bare_engine):
    requests = [
        Request((BEACH,), steering=Steering(pin="surf"), decoding=Decoding("sample", seed=seed))
        for seed in range(4)
    ]
    texts = [reply.text for reply in bare_engine.replies(requests)]
    assert (
        bare_engine.reply(BEACH, steering=requests[0].steering, decoding=requests[0].decoding).text
        == texts[0]
    )
    assert len(set(texts)) > 1


def test_an_unforced_pin_only_sets_the_focus(steer):
    reply = steer(pin="seagull", force=False)
    assert "seagull" in (reply.focus.head, reply.focus.tail)
    assert not any(appearance.forced for appearance in reply.appearances)


def test_a_reply_too_short_for_its_pin_says_so(bare_engine):
    reply = bare_engine.reply(
        BEACH, steering=Steering(pin="seashell"), decoding=Decoding(min_tokens=0, max_tokens=1)
    )
    assert "could name 'seashell'" in reply.notices[0]


@pytest.mark.parametrize(
    "pin", ["exam HasPrerequisite study", "Exams depends on study", "exam, depends on, study"]
)
def test_a_triple_can_be_typed(steer, pin):
    assert steer(pin=pin).pinned == Triple("exam", "HasPrerequisite", "study")


def test_a_concept_that_several_triples_reach_means_the_heaviest(steer):
    post = "I like the beach and the ocean."
    weights = {
        triple.triple: subgraph.weight * triple.weight
        for subgraph in steer(post).subgraphs
        for triple in subgraph.triples
        if "water" in (triple.head, triple.tail)
    }
    assert len(weights) == 2
    assert steer(post, pin="water").pinned == max(weights, key=weights.get)
    assert steer(post, "no-dy-agg", pin="water").pinned == next(iter(weights))


def test_a_pin_from_outside_the_graph_joins_it(steer):
    reply = steer(pin="Guitars")
    assert "guitar" in reply.used
    assert reply.pinned in [triple.triple for subgraph in reply.subgraphs for triple in subgraph.triples]


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"pin": "guittar"}, "Near matches: guitar"),
        ({"pin": "exam IsA study"}, "It has: exam depends on study"),
        ({"pin": "surf", "ban": ("surfing",)}, "banned"),
        ({"add": ("guittar",)}, "Near matches: guitar"),
    ],
)
def test_impossible_steering_is_refused(steer, how, message):
    with pytest.raises(SabartError, match=message):
        steer(**how)


def test_a_negated_fact_is_never_a_focus_and_never_forced(bare_engine):
    post, engine = "I have an exam tomorrow and I can't sleep.", Engine(guard=False)
    for triple in engine.knowledge.between("exam", "study"):
        engine.knowledge.remove(triple)
    negated = engine.knowledge.add("exam NotUsedFor study")
    reply = engine.reply(post)
    heaviest = max(reply.subgraphs[0].triples, key=lambda triple: triple.weight)
    assert heaviest.triple == negated != reply.focus
    with pytest.raises(SabartError, match="negated"):
        engine.reply(post, steering=Steering(pin=negated))


@pytest.mark.parametrize(
    ("post", "ban", "pattern"),
    [
        ("I have an exam tomorrow and I can't sleep.", "Studies", r"\bstud(y|ies|ied|ying)\b"),
        ("I drink too much COFFEE.", "coffee", r"\bcoffees?\b"),
        ("Do you like ice cream?", "ice_cream", r"\bice.?creams?\b"),
        ("I have three children.", "child", r"\bchild(ren)?\b"),
        ("I just got back from Kyrgyzstan", "Kyrgyzstan", "kyrgyzstan"),
    ],
)
def test_a_ban_clears_the_graph_and_the_reply(bare_engine, post, ban, pattern):
    for reply in bare_engine.compare(post, ["sabart-plus", "no-kg"], steering=Steering(ban=(ban,))):
        triples = [str(triple.triple) for subgraph in reply.subgraphs for triple in subgraph.triples]
        assert not re.search(pattern, "\n".join([reply.text, *triples]), re.IGNORECASE)


def test_a_ban_lets_the_next_neighbour_in(steer):
    assert len(steer(ban=("sand", "water")).subgraphs[0].triples) == 32


def test_mentions_can_be_dropped_added_and_taken_from_earlier_turns(steer):
    assert concepts(steer(drop=("Weekends",), add=("dogs",))) == ["beach", "dog"]
    turns = ["I like guitars.", "I'm flying to Paris.", "What should I see there?"]
    assert concepts(steer(turns)) == []
    assert concepts(steer(turns, lookback=1)) == ["fly", "paris"]


def test_a_lone_string_is_not_taken_for_its_letters():
    with pytest.raises(SabartError, match=r"ban=\('dog',\)"):
        Steering(ban="dog")

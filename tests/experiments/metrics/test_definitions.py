"""Each metric against published values, other tools, and its definition written out plainly."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from sabart_chat.experiments.metrics.sample import Sample, Texts
from sabart_chat.experiments.metrics.scoring import Resampling, score_samples


def scores(replies, *references, **known):
    sample = Sample(Texts(replies), np.arange(len(replies)), [Texts(r) for r in references], **known)
    return {key: s.value for key, s in score_samples({"": sample}, Resampling(resamples=0))[""].items()}


def corpora(words, min_words=0):
    """Replies, then one to three sets of references."""
    line = st.lists(st.sampled_from(words), min_size=min_words, max_size=9).map(" ".join)
    return st.integers(1, 5).flatmap(
        lambda size: st.lists(st.lists(line, min_size=size, max_size=size), min_size=2, max_size=4)
    )


def ngrams(line, n):
    words = line.split()
    return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))


def test_the_values_that_dstc7_publishes():
    found = scores(
        ["i do n't know .", "he is a rocket scientist .", "i love it !"],
        ["ok that 's fine", "he is a trader", "i love it !"],
        ["well it 's ok", "he is an engineer", "i 'm not a fan"],
    )
    published = {
        "bleu_1": 0.4667, "bleu_2": 0.4410, "bleu_3": 0.4017, "bleu_4": 0.3224,
        "nist_1": 1.8338, "nist_2": 2.0838, "nist_3": 2.1949, "nist_4": 2.1949,
        "dist_1": 0.8667, "dist_2": 1.0, "ent_4": 1.7918,
    }  # fmt: skip
    assert {key: round(found[key], 4) for key in published} == published
    assert found["meteor"] == pytest.approx(0.27142486)  # from meteor-1.5.jar


@given(corpora(["a", "B", "b", "c.", "it's", "3,5", "(x)"], min_words=4))
def test_bleu_is_sacrebleus(corpus):
    replies, *references = corpus
    replies[0] += " " + references[0][0]  # sacreBLEU does not smooth a corpus without any match
    found = scores(replies, *references)
    for n in range(1, 5):
        theirs = BLEU(lowercase=True, max_ngram_order=n, force=True).corpus_score(replies, references)
        assert found[f"bleu_{n}"] == pytest.approx(theirs.score / 100)


@given(st.text("aB1 .,-'(\t", max_size=20))
def test_tokenising_word_by_word_changes_nothing(line):
    assert Texts([line]).words == [Tokenizer13a()(line.lower()).split()]


@given(corpora(["a", "b", "c"]))
def test_nist_is_its_definition(corpus):
    replies, *references = corpus
    pooled = sum((ngrams(line, n) for lines in references for line in lines for n in range(1, 5)), Counter())
    pooled[()] = sum(len(line.split()) for lines in references for line in lines)
    length = sum(len(reply.split()) for reply in replies)
    filled = ([len(line.split()) for line in own if line] for own in zip(*references, strict=True))
    expected_length = sum(np.mean(lengths) for lengths in filled if lengths)
    x = min(1, length / expected_length) if expected_length and length else 1
    found, total = scores(replies, *references), 0
    for n in range(1, 5):
        information = sum(
            matched * math.log2(pooled[gram[:-1]] / pooled[gram])
            for reply, *own in zip(*corpus, strict=True)
            for gram, count in ngrams(reply, n).items()
            if (matched := min(count, max(ngrams(line, n)[gram] for line in own)))
        )
        total += information / max(1, sum(ngrams(reply, n).total() for reply in replies))
        assert found[f"nist_{n}"] == pytest.approx(total * math.exp(-4.21617 * math.log(x) ** 2), rel=1e-3)


@given(corpora(["a", "A", "a.", "b"]))
def test_dist_and_ent_are_their_definitions(corpus):
    replies, found = corpus[0], scores(corpus[0])
    pooled = {n: sum((ngrams(reply, n) for reply in replies), Counter()) for n in (1, 2, 4)}
    for n in 1, 2:
        assert found[f"dist_{n}"] == pytest.approx(len(pooled[n]) / max(1, pooled[n].total()))
    shares = [count / pooled[4].total() for count in pooled[4].values()]
    assert found["ent_4"] == pytest.approx(-sum(p * math.log(p) for p in shares))


@pytest.mark.parametrize(
    ("reply", "reference", "expected"),
    [
        ("the cat sat on the mat", "on the mat sat the cat", 0.47766966),
        ("She walks her dogs daily.", "She walked the dog.", 0.25691703),
        ("I don't like well-known songs, do you?", "I don’t know any well known song.", 0.31149976),
        ("It costs $3.50 (or so)...", "It costs about $3.50.", 0.35547510),
        ("Good morning!", "good morning !", 1),
        ("yes", "no", 0),
    ],
)
def test_meteor_is_the_java_tools_with_two_matchers(reply, reference, expected):
    """From `java -jar meteor-1.5.jar ... -l en -norm -m 'exact stem' -w '1.0 0.6'`."""
    assert scores([reply], [reference])["meteor"] == pytest.approx(expected)


def test_nist_of_a_reply_too_short_for_an_order_adds_nothing():
    found = scores(["good morning"], ["good morning"])
    assert [found[f"nist_{n}"] for n in range(1, 5)] == [1, 1, 1, 1]


def test_bleu_of_one_word_is_finite():
    assert scores(["yes"], ["yes please"])["bleu_4"] == pytest.approx(math.exp(-1))
    assert scores(["no"], ["yes"])["bleu_4"] == pytest.approx(0.5**0.25)


def test_each_order_without_a_match_counts_half_of_the_last():
    found = scores(["a b c d"], ["a c b d"])
    assert found["bleu_4"] == pytest.approx((4 / 4 * 0.5 / 3 * 0.25 / 2 * 0.125 / 1) ** 0.25)


def test_the_shorter_of_two_equally_close_references_counts():
    assert scores(["a b c"], ["a b c d"], ["a b"])["bleu_1"] == 1


def test_markup_characters_are_spaces():
    assert scores(["salt & pepper <skipped>"], ["salt pepper skipped >"])["bleu_4"] == 1


def test_a_blank_that_stands_for_a_missing_reference_changes_no_score():
    replies, references = ["yes", "not now"], ["yes , I think so", "not now , thank you"]
    assert scores(replies, references, ["", ""]) == scores(replies, references)


def test_empty_replies_score_zero():
    assert set(scores(["", ""], ["hello there", ""]).values()) == {0}


@given(st.lists(st.tuples(st.text(max_size=20), st.text(max_size=20)), min_size=1, max_size=4))
def test_any_text_gets_finite_scores_in_range(pairs):
    found = scores(*zip(*pairs, strict=True))
    assert all(0 <= value < math.inf for value in found.values())
    assert all(found[key] <= 1 + 1e-9 for key in ("bleu_1", "bleu_4", "meteor", "dist_1"))


def test_perplexity_weighs_tokens_and_knowledge_use_weighs_replies():
    half, eighth = math.log(1 / 2), math.log(1 / 8)
    found = scores(["a", "b c"], log_probs=[[half, half, half], [eighth]], concepts_used=[3, 0])
    assert found["perplexity"] == pytest.approx(64**0.25)
    assert (found["uses"], found["concepts"], found["words"]) == (0.5, 1.5, 1.5)
    assert "bleu_1" not in found

"""Properties of the search, on a random model over a few real tokens, where constraints often bite."""

import random
import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat import Decoding
from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.tokens import Tokens
from sabart_chat.decoding.constraints import PARROT_SPAN, Constraints
from sabart_chat.decoding.forcing import FittingSearch, LeadInSearch
from sabart_chat.decoding.search import BeamSearch
from sabart_chat.decoding.spellings import Spellings

PIECES = [" dog", " Dog", " do", "g", "s", " hot", "-", " cat", " café", " ca", "fe", " a", "."]
DECODINGS = st.builds(
    Decoding,
    strategy=st.sampled_from(["plain", "greedy", "sample"]),
    beams=st.integers(1, 5),
    min_tokens=st.integers(0, 6),
    max_tokens=st.integers(6, 14),
    seed=st.integers(0, 99),
)


@pytest.fixture(scope="module")
def tokens():
    checkpoint = Checkpoint.open(shipped_checkpoint())
    return Tokens(checkpoint.backbone_file("tokenizer.json"), checkpoint.config.layout)


class RandomModel:
    def __init__(self, tokens, search, seed):
        self.vocabulary = [tokens.layout.end, *(token for piece in PIECES for token in tokens.pieces(piece))]
        self.search, self.seed = search, seed

    def ranked(self, hypothesis):
        draw = random.Random(f"{self.seed}{self.search.live[hypothesis].tokens}")
        weights = np.array([draw.random() ** 3 for _ in self.vocabulary])
        return sorted(
            zip(np.log(weights / weights.sum()).tolist(), self.vocabulary, strict=True), reverse=True
        )

    def score(self, hypothesis, tokens):
        known = {token: log_prob for log_prob, token in self.ranked(hypothesis)}
        return [known.get(token, -9.0) for token in tokens]


def finish(search, model):
    while search.live:
        assert len(search.live) <= search.width
        search.advance(model(search))
    return search


def best(tokens, decoding, source=(), forced=(), **constraints):
    def model(search):
        return RandomModel(tokens, search, decoding.seed)

    rules = Constraints(tokens, source, decoding.min_tokens, **constraints)
    if not forced:
        return finish(BeamSearch(decoding, rules), model).finished[0].tokens
    concept = Spellings(forced, tokens)
    lead_ins = finish(LeadInSearch(decoding, rules, concept), model).best()
    return finish(FittingSearch(decoding, rules, concept, lead_ins), model).best.tokens


def runs(ids, span):
    return list(zip(*(ids[i:] for i in range(span)), strict=False))


@given(DECODINGS)
def test_length_repetition_and_parroting(tokens, decoding):
    source = best(tokens, decoding)
    ids = best(tokens, decoding, source)
    words = [token for token in ids if token != tokens.layout.end]
    assert decoding.min_tokens <= len(words) <= len(ids) <= decoding.max_tokens
    assert len(set(runs(ids, 3))) == len(runs(ids, 3))
    assert not set(runs(words, 4)) & set(runs(source, 4))


@given(DECODINGS)
def test_no_split_case_or_accent_slips_past_a_ban(tokens, decoding):
    text = tokens.text(best(tokens, decoding, banned={"dog", "dogs", "cafe", "hot cat"}))
    assert not re.search(r"\b(dogs?|caf[eé]|hot[ -]cat)\b", text, re.IGNORECASE)


@given(DECODINGS, st.sampled_from([(), ("cat",)]))
def test_an_earlier_turn_is_not_said_again(tokens, decoding, forced):
    first = tokens.text(best(tokens, decoding, forced=forced))
    assert tokens.text(best(tokens, decoding, forced=forced, said=[first.upper()])) != first


@given(DECODINGS, st.sampled_from(["cat", "hot dog", "armadillo"]))
def test_a_forced_concept_appears_whole_and_once_within_the_limits(tokens, decoding, concept):
    ids = best(tokens, decoding, forced={concept})
    assert len(re.findall(rf"\b{concept}\b", tokens.text(ids), re.IGNORECASE)) == 1
    assert decoding.min_tokens <= len(ids) - (tokens.layout.end in ids) <= len(ids) <= decoding.max_tokens


@given(DECODINGS)
def test_a_forced_concept_may_quote_the_conversation(tokens, decoding):
    source = tokens.word_pieces("xylophonist")
    assert len(source) >= PARROT_SPAN
    assert "xylophonist" in tokens.text(best(tokens, decoding, source, forced={"xylophonist"})).lower()


@given(DECODINGS)
def test_a_ban_holds_inside_a_forced_phrase(tokens, decoding):
    text = tokens.text(best(tokens, decoding, forced={"walk a dog", "walk the dog"}, banned={"a"})).lower()
    assert "walk the dog" in text
    assert not re.search(r"\ba\b", text)


class Scripted:
    """Knows a few replies, and what each of their tokens costs: 1, or else as much as a digit after it."""

    def __init__(self, tokens, search, replies):
        self.search, self.gains = search, defaultdict(dict)
        for reply in replies:
            so_far = ()
            for word, cost in re.findall(r"( ?[A-Za-z]+|\.|$)(\d?)", reply):
                (token,) = tokens.pieces(word) or [tokens.layout.end]
                self.gains[so_far][token] = -float(cost or 1)
                so_far += (token,)

    def ranked(self, hypothesis):
        gains = self.gains[self.search.live[hypothesis].tokens]
        return sorted(((gain, token) for token, gain in gains.items()), reverse=True)

    def score(self, hypothesis, tokens):
        return [self.gains[self.search.live[hypothesis].tokens].get(token, -30.0) for token in tokens]


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        pytest.param(["I like cats4.", "I feed5 my2 cats1."], "I feed my cats.", id="fit beats likelihood"),
        pytest.param(["I like cats1 lot4.", "I love3 cats2."], "I love cats.", id="the next token counts"),
        pytest.param(["Yes. Cats1.", "Yes I like cats2."], "Yes I like cats.", id="not tacked on"),
        pytest.param(["I like cat3.", "I like cats2."], "I like cats.", id="the likelier form"),
        pytest.param(["My cat1fish.", "My cat1 ran3."], "My cat ran.", id="not part of another word"),
        pytest.param(["My cat1 cat0.", "My cat1 ran3."], "My cat ran.", id="not twice"),
        pytest.param(["My cat. I0 do0.0", "My cat."], "My cat.", id="its sentence ends the reply"),
    ],
)
def test_the_reply_where_the_concept_fits_best_wins(tokens, replies, expected):
    def model(search):
        return Scripted(tokens, search, replies)

    settings = Decoding(min_tokens=0), Constraints(tokens, (), 0), Spellings({"cat", "cats"}, tokens)
    lead_ins = finish(LeadInSearch(*settings), model).best()
    assert tokens.text(finish(FittingSearch(*settings, lead_ins), model).best.tokens) == expected


def test_a_lead_in_leaves_room_to_finish_its_sentence(tokens):
    search = LeadInSearch(Decoding(max_tokens=8), Constraints(tokens, (), 0), Spellings({"cat"}, tokens))
    finish(search, lambda search: Scripted(tokens, search, ["I0 think0 that0 you0 have0 a0 cat0."]))
    assert max(map(len, search.best())) == 4

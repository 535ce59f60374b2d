"""Properties of the search, on a random model over a few real tokens, where constraints often bite."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat import Decoding
from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.tokens import Tokens
from sabart_chat.decoding.constraints import PARROT_SPAN, Constraints, Phrases
from sabart_chat.decoding.search import Search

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


def best(tokens, decoding, source=(), **constraints):
    search = Search(decoding, Constraints(tokens, source, decoding.min_tokens, **constraints))
    while search.live:
        assert len(search.live) <= search.width
        search.advance(RandomModel(tokens, search, decoding.seed))
    return search.finished[0].tokens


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


@given(DECODINGS, st.sampled_from(["cat", "hot dog", "armadillo"]))
def test_a_required_word_appears_whole(tokens, decoding, word):
    text = tokens.text(best(tokens, decoding, required={word}))
    assert re.search(rf"\b{word.replace(' ', '[ .-]+')}\b", text, re.IGNORECASE)


@given(DECODINGS)
def test_an_earlier_turn_is_not_said_again(tokens, decoding):
    first = tokens.text(best(tokens, decoding))
    assert tokens.text(best(tokens, decoding, said=[first.upper()])) != first


@given(DECODINGS)
def test_a_required_word_may_quote_the_conversation(tokens, decoding):
    source = tokens.word_pieces("xylophonist")
    assert len(source) >= PARROT_SPAN
    assert "xylophonist" in tokens.text(best(tokens, decoding, source, required={"xylophonist"})).lower()


@pytest.mark.parametrize(
    ("so_far", "offered"),
    [("", {"Lake", "Lakes"}), ("I like", {" lake", " lakes", " Lake", " Lakes"}), ("I agree.", set())],
)
def test_a_word_is_offered_in_its_common_forms_and_never_after_a_full_stop(tokens, so_far, offered):
    spellings = Phrases({"lake", "lakes", "laking", "laked"}, tokens).spellings_after(tokens.pieces(so_far))
    assert {"".join(map(tokens.spelling, ids)) for ids in spellings} == offered


class Rambler:
    """Never wants to stop, and likes the required word better the later it comes."""

    def __init__(self, tokens, search):
        self.search, self.words = search, tokens.pieces(" a b c d e f g h i j k l m n o p")

    def ranked(self, hypothesis):
        return [(-0.1, self.words[len(self.search.live[hypothesis].tokens)])]

    def score(self, hypothesis, tokens):
        return [len(self.search.live[hypothesis].tokens) - 20.0] * len(tokens)


def test_a_required_word_leaves_room_to_finish_its_sentence(tokens):
    search = Search(Decoding(max_tokens=12), Constraints(tokens, (), 0, required={"cat"}))
    while search.live:
        search.advance(Rambler(tokens, search))
    assert tokens.text(search.finished[0].tokens) == "a b c d e f cat h i j k l"

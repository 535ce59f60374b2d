"""Properties of the search, on a random model over a few real tokens, where constraints often bite."""

import functools
import random
import re
from collections import defaultdict
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat import Decoding
from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import Stopped
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.tokens import Tokens
from sabart_chat.decoding.batch import run_searches
from sabart_chat.decoding.constraints import PARROT_SPAN, Constraints
from sabart_chat.decoding.forcing import ForcedSearch
from sabart_chat.decoding.search import BeamSearch
from sabart_chat.decoding.spellings import Spellings

UNKNOWN = -30.0
WIDTH_MULTIPLE = 2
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


def random_model(tokens, seed):
    vocabulary = [tokens.layout.end, *(token for piece in PIECES for token in tokens.pieces(piece))]

    @functools.cache
    def gains(so_far):
        draw = random.Random(f"{seed}{so_far}")
        weights = np.array([draw.random() ** 3 for _ in vocabulary])
        return dict(zip(vocabulary, np.log(weights / weights.sum()).tolist(), strict=True))

    return gains


def scripted_model(tokens, replies):
    """Knows a few replies, and what each of their tokens costs: 1, or else as much as a digit after it."""
    gains = defaultdict(dict)
    for reply in replies:
        so_far = ()
        for word, cost in re.findall(r"( ?[A-Za-z]+|\.|$)(\d?)", reply):
            (token,) = tokens.pieces(word) or [tokens.layout.end]
            gains[so_far][token] = -float(cost or 1)
            so_far += (token,)
    filler = dict.fromkeys(
        tokens.pieces(" one two three four five six seven eight nine ten twelve zero"), UNKNOWN
    )
    return lambda so_far: filler | gains[so_far]


class ModelDecoder:
    """A decoder of one memory, whose model maps the tokens so far to the next ones' log-probabilities."""

    def __init__(self, model):
        self.model, self.rows = model, [()]

    def likeliest(self, count):
        best = np.array([[sorted(self.model(row).items(), key=lambda o: -o[1])[:count] for row in self.rows]])
        return best[..., 1], best[..., 0].astype(int)

    def score(self, _memory, hypothesis, tokens):
        return np.array([self.model(self.rows[hypothesis]).get(token, UNKNOWN) for token in tokens])

    def advance(self, _kept, parents, tokens):
        assert parents.shape[1] % WIDTH_MULTIPLE == 0
        self.rows = [
            (*self.rows[at], token) for at, token in zip(parents[0], tokens[0].tolist(), strict=True)
        ]


def force(tokens, decoding, rules, forms, guide, judge, stop=None):
    search = ForcedSearch(decoding, rules, Spellings(forms, tokens), ModelDecoder(guide), ModelDecoder(judge))
    return search.run(WIDTH_MULTIPLE, stop)


def best(tokens, decoding, source=(), forced=(), **constraints):
    model, rules = (
        random_model(tokens, decoding.seed),
        Constraints(tokens, source, decoding.min_tokens, **constraints),
    )
    if forced:
        return force(tokens, decoding, rules, forced, random_model(tokens, decoding.seed + 1), model)
    search = BeamSearch(decoding, rules)
    backend = SimpleNamespace(width_multiple=WIDTH_MULTIPLE, start=lambda *_: ModelDecoder(model))
    run_searches(backend, (), [((), search)])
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


def scripted_reply(tokens, guided, judged, stop=None, **decoding):
    guide, judge = scripted_model(tokens, guided), scripted_model(tokens, judged)
    settings = Decoding(min_tokens=0, **decoding), Constraints(tokens, (), 0), {"cat", "cats"}
    return tokens.text(force(tokens, *settings, guide, judge, stop))


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        pytest.param(["I like cats6.", "I feed5 my2 cats1."], "I feed my cats.", id="fit beats likelihood"),
        pytest.param(["I like cats1 lot4.", "I love3 cats2."], "I love cats.", id="the next token counts"),
        pytest.param(["Yes. Cats1.", "Yes I like cats2."], "Yes I like cats.", id="not tacked on"),
        pytest.param(["I like cat3.", "I like cats2."], "I like cats.", id="the likelier form"),
        pytest.param(["My cat1fish.", "My cat1 ran3."], "My cat ran.", id="not part of another word"),
        pytest.param(["My cat1 cat0.", "My cat1 ran3."], "My cat ran.", id="not twice"),
        pytest.param(["My cat. I0 do0.0", "My cat."], "My cat.", id="its sentence ends the reply"),
    ],
)
def test_the_reply_where_the_concept_fits_best_wins(tokens, replies, expected):
    assert scripted_reply(tokens, replies, replies) == expected


def test_the_guide_proposes_and_the_judge_chooses(tokens):
    guided = ["I like0 cats0.", "I feed3 my cats3."]
    judged = ["I like cats9.", "I feed my cats2.", "We0 own0 cats0."]
    assert scripted_reply(tokens, guided, judged) == "I feed my cats."


def test_a_lead_in_leaves_room_to_finish_its_sentence(tokens):
    replies = ["I0 think0 that0 you0 have0 a0 cat0.", "I0 like cats."]
    assert scripted_reply(tokens, replies, replies) == "I think that you have a cat."
    assert scripted_reply(tokens, replies, replies, max_tokens=11) == "I like cats."


def test_a_forced_search_can_be_stopped(tokens):
    stop = Event()
    stop.set()
    with pytest.raises(Stopped):
        scripted_reply(tokens, ["My cat."], ["My cat."], stop)

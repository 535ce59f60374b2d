"""The two-pass output layer of the shipped model, against one exact pass over the same states."""

import numpy as np
import pytest
from scipy.special import log_softmax

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.progress import silent
from sabart_chat.decoding.batch import FIRST_LOOK
from sabart_chat.decoding.onnx_backend import OnnxDecoder
from sabart_chat.engine.runtime import Runtime
from sabart_chat.model.export.shortlist import COMMON_TOKENS

EXCHANGES = [
    ("What goes into guacamole?", "Guacamole is made of avocado, cilantro, jalapeno and lime juice."),
    ("Who painted the Mona Lisa?", "Leonardo da Vinci painted the Mona Lisa in the Renaissance."),
    ("I play the saxophone.", "The saxophone is a lovely instrument. I play the clarinet and the ukulele."),
    ("My hamster escaped from its cage.", "Oh no! A hamster can hide anywhere. Look under the fridge."),
]


@pytest.fixture(scope="module")
def runtime():
    return Runtime(shipped_checkpoint(), "onnx", silent)


def read(runtime, post, reply):
    """A decoder with a hypothesis at each place of the reply, and the exact log-probabilities there."""
    backend, tokens = runtime.backend, runtime.tokens
    decoder = OnnxDecoder(backend, [[backend.encode(tokens.source([post]).ids)]])
    decoder.read([*tokens.layout.decoder_prefix, *tokens.pieces(reply)], scored=slice(1, None))
    return decoder, log_softmax(decoder.states[0] @ backend.table.astype(np.float32).T, axis=1)


@pytest.mark.parametrize(("post", "reply"), EXCHANGES)
def test_the_likeliest_token_is_found_even_if_it_is_rare(runtime, post, reply):
    decoder, exact = read(runtime, post, reply)
    (log_probs,), (tokens,) = decoder.likeliest(FIRST_LOOK)
    assert (exact.argmax(1) >= COMMON_TOKENS).any()
    assert tokens[:, 0].tolist() == exact.argmax(1).tolist()
    assert np.abs(log_probs - np.take_along_axis(exact, tokens, 1)).mean() < 0.03


def test_a_deep_enough_look_gives_each_token_once(runtime):
    decoder, exact = read(runtime, "Hello!", "Hi")
    (log_probs,), (tokens,) = decoder.likeliest(10**6)
    assert (np.sort(tokens) == np.arange(exact.shape[1])).all()
    assert np.allclose(log_probs, -np.sort(-exact), atol=1e-3)

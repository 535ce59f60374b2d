"""How a batch's memories are laid out for the ONNX decoder."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.progress import silent
from sabart_chat.decoding.onnx_memory import MAX_SHARED_STATES, in_given_order, lay_out_memories
from sabart_chat.engine.runtime import Runtime

PART_LENGTHS = st.lists(st.lists(st.integers(1, 40), max_size=3), min_size=1, max_size=6)


def memories_of(lengths, text_length, width=2, one_text=True):
    chance = np.random.default_rng(0)

    def part(length):
        return chance.normal(0, 0.3, (length, width)).astype(np.float32)

    text = part(text_length)
    return [[*map(part, own), text if one_text else part(text_length)] for own in lengths]


@given(PART_LENGTHS, st.integers(1, 128), st.booleans())
def test_each_memory_sees_its_own_states_and_no_others(lengths, text_length, one_text):
    memories = memories_of(lengths, text_length, one_text=one_text)
    states, places, visible = lay_out_memories(memories)
    for memory, row, seen in zip(memories, np.broadcast_to(places, visible.shape), visible, strict=True):
        assert np.array_equal(in_given_order(states[row[seen]].T, memory), np.concatenate(memory).T)


def test_a_shared_row_gives_each_memory_the_very_states_that_it_gets_alone():
    backend = Runtime(shipped_checkpoint(), "onnx", silent).backend

    def states(memories):
        return backend.start(memories, [2, 0]).states

    for text_length, shared in ((3, True), (53, True), (121, True), (MAX_SHARED_STATES - 20, False)):
        memories = memories_of([[8, 7], [8], [], [4, 30], [4]], text_length, backend.table.shape[1])
        assert (len(lay_out_memories(memories).places) == 1) == shared
        assert np.array_equal(states(memories), np.concatenate([states([memory]) for memory in memories]))

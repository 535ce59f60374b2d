"""How near the ONNX backend is to fp32: `python -m benchmarks.fidelity DIALOGUES [PAIRS]`.

Both read the same reference replies, one token at a time as the search does, under `sabart-plus`.
"""

import random
import sys
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from sabart_chat import Request
from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.dialogues.reader import read_pairs
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.table import Table
from sabart_chat.core.variants import DEFAULT_VARIANT, System
from sabart_chat.decoding.batch import FIRST_LOOK
from sabart_chat.engine.memory import Memories
from sabart_chat.engine.plan import make_plan
from sabart_chat.engine.runtime import Runtime
from sabart_chat.knowledge.base import KnowledgeBase

BATCH = 16
BEAMS = 4
MAX_TOKENS = 40


def distributions(memories, plans, replies, logits):
    """At each place in the replies: all log-probabilities, and the search's candidates with theirs."""
    runtime = memories.runtime
    decoder = runtime.backend.start(
        [memories.memory(plan) for plan in plans], runtime.tokens.layout.decoder_prefix
    )
    for place in range(max(map(len, replies))):
        log_probs, candidates = decoder.likeliest(FIRST_LOOK)
        yield log_softmax(logits(decoder, len(replies)), axis=1), candidates[:, 0], log_probs[:, 0]
        kept = [row for row, reply in enumerate(replies) if len(reply) > place + 1]
        if replies := [replies[row] for row in kept]:
            tokens = np.array([[reply[place]] for reply in replies])
            decoder.advance(kept, np.zeros_like(tokens), tokens)


def main(dialogues, count=300):
    pairs = list(read_pairs(Path(dialogues)))
    pairs = random.Random(0).sample(pairs, min(int(count), len(pairs)))
    kb, system = KnowledgeBase.open(), System.parse(DEFAULT_VARIANT)
    divergences, agreements, gaps, weight_errors, same_focus = [], [], [], [], []
    offsets, found = [], []
    with progress_bar() as progress:
        runtimes = [Runtime(shipped_checkpoint(), backend, progress) for backend in ("torch", "onnx")]
        tokens = runtimes[0].tokens
        table = runtimes[1].backend.table.astype(np.float32)
        logits = (
            lambda decoder, rows: np.stack([decoder.score(row, 0, range(len(table))) for row in range(rows)]),
            # What the ONNX decoder's `score` computes, without widening the table for each row.
            lambda decoder, rows: decoder.states[:, 0] @ table.T,
        )
        pairs.sort(key=lambda pair: len(pair.reply))
        for first in range(0, len(pairs), BATCH):
            batch = pairs[first : first + BATCH]
            exact, fast = map(Memories, runtimes)
            plans = [
                exact.settle(make_plan(Request(pair.turns), system, exact.runtime, kb)) for pair in batch
            ]
            for plan in filter(exact.reading, plans):
                a, b = exact.reading(plan), fast.reading(plan)
                weight_errors.append(
                    max(np.abs(a.within - b.within).max(), np.abs(a.between - b.between).max())
                )
                same_focus.append(fast.settle(plan).focus == plan.focus)
            replies = [[*tokens.pieces(pair.reply)[:MAX_TOKENS], tokens.layout.end] for pair in batch]
            steps = map(distributions, (exact, fast), [plans] * 2, [replies] * 2, logits)
            for (p, p_best, _), (q, q_best, q_given) in zip(*steps, strict=True):
                p_first, q_first = p_best[:, 0], q_best[:, 0]
                offsets += (q_given[:, 0] - q[np.arange(len(q)), q_first]).tolist()
                found += (p_best[:, :BEAMS, None] == q_best[:, None]).any(2).ravel().tolist()
                divergences += (np.exp(p) * (p - q)).sum(1).tolist()
                agreements += (p_first == q_first).tolist()
                gaps += (p.max(1) - p[np.arange(len(p)), q_first])[p_first != q_first].tolist()
            progress("Comparing", first + len(batch), len(pairs))
    rows = [
        ("Top-1 agreement", f"{np.mean(agreements):.2%}"),
        ("Where they differ, fp32's lead: median nats", f"{np.median(gaps or [0]):.3f}"),
        ("Where they differ, fp32's lead: most nats", f"{max(gaps, default=0):.3f}"),
        ("Mean KL", f"{np.mean(divergences):.5f}"),
        (f"fp32's best {BEAMS} tokens that are among the candidates", f"{np.mean(found):.2%}"),
        ("The rough normaliser's error: mean nats", f"{np.mean(offsets):.4f}"),
        ("The rough normaliser's error: root mean square", f"{np.sqrt(np.mean(np.square(offsets))):.4f}"),
        ("A post's largest weight error: mean", f"{np.mean(weight_errors):.4f}"),
        ("A post's largest weight error: worst", f"{max(weight_errors):.4f}"),
        ("Same focus", f"{np.mean(same_focus):.1%}"),
    ]
    show(
        Table(
            "ONNX against fp32",
            ("Measure", "Value"),
            rows,
            f"{len(pairs)} pairs, {len(agreements):,} tokens.",
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

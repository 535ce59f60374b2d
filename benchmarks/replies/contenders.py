"""Each side of the comparison. Each has its own process, and answers a line of stdin with a time."""

import json
import sys
import time
from pathlib import Path

BEAMS = 4
NEW_TOKENS = 20


class Ours:
    """The whole reply: retrieval, heads, focus and search, and the guard if asked."""

    def __init__(self, guard: bool):
        from sabart_chat import Decoding, Engine

        self.engine = Engine(guard=guard)
        self.decoding = Decoding("plain", BEAMS, NEW_TOKENS, NEW_TOKENS)

    def one(self, turns):
        self.engine.reply(turns, decoding=self.decoding)

    def five(self, turns):
        from sabart_chat.core.variants import VARIANTS

        self.engine.compare(turns, list(VARIANTS), decoding=self.decoding)


class CTranslate2:
    """Plain bart-base in int8. Its makers advise threads within a batch for latency, and batches on
    separate threads, sorted by length, for throughput."""

    def __init__(self, folder: str, intra: int, inter: int = 1, batch: int = 0):
        import ctranslate2
        from tokenizers import Tokenizer

        self.translator = ctranslate2.Translator(
            folder, compute_type="int8", intra_threads=intra, inter_threads=inter
        )
        self.tokenizer = Tokenizer.from_file(str(Path(folder) / "tokenizer.json"))
        self.batch = batch

    def one(self, turns):
        self.many([turns])

    def five(self, turns):
        self.many([turns] * 5)

    def many(self, conversations):
        results = self.translator.translate_batch(
            [self.source(turns) for turns in conversations],
            max_batch_size=self.batch,
            beam_size=BEAMS,
            no_repeat_ngram_size=3,
            min_decoding_length=NEW_TOKENS,
            max_decoding_length=NEW_TOKENS,
        )
        for result in results:
            self.tokenizer.decode([self.tokenizer.token_to_id(token) for token in result.hypotheses[0]])

    def source(self, turns):
        """`workload` keeps only conversations that are read whole, so both sides get the same tokens."""
        return self.tokenizer.encode("</s>".join(turns)).tokens


def serve(name: str, options: str) -> None:
    contender = {"ours": Ours, "ctranslate2": CTranslate2}[name](**json.loads(options))
    for line in sys.stdin:
        task, argument = json.loads(line)
        started = time.perf_counter()
        getattr(contender, task)(argument)
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])

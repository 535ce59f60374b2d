import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import numpy as np

from benchmarks.replies.contenders import BEAMS, NEW_TOKENS
from sabart_chat import Engine, Reply
from sabart_chat.cli.output import say, show
from sabart_chat.core.checkpoint import BACKBONE_FILES, Checkpoint
from sabart_chat.core.dialogues.reader import read_pairs
from sabart_chat.core.files import build_once
from sabart_chat.core.paths import cache_dir, shipped_checkpoint
from sabart_chat.core.reply import Reading
from sabart_chat.core.table import Table
from sabart_chat.decoding.onnx_cache import export_folder
from sabart_chat.decoding.threads import thread_count

THREADS = thread_count()
ROUNDS = 30
STARTS = 5
BATCH_SIZES = (8, 16, 32, 64)
SETTLE_SECONDS = 0.25  # idle threads spin for a while, and would slow the other side down
REPLY = [sys.executable, "-m", "sabart_chat", "reply", "--decoding", "plain", "--beams", str(BEAMS)]
REPLY += ["--min-tokens", str(NEW_TOKENS), "--max-tokens", str(NEW_TOKENS)]


@click.command()
@click.argument("dialogues", type=Path, default=Path("examples/dialogues.jsonl"))
@click.option("--posts", default=1000, help="How many go through `reply --input`.")
@click.option("--only", type=click.Choice(["latency", "bulk", "start"]), multiple=True)
def main(dialogues, posts, only):
    os.environ.update(SABART_CHAT_THREADS=str(THREADS), OMP_NUM_THREADS=str(THREADS))
    conversations = workload(dialogues, posts)
    checkpoint = Checkpoint.open(shipped_checkpoint())
    *_, weights = (checkpoint.backbone_file(name) for name in BACKBONE_FILES)
    converted = str(
        build_once(cache_dir() / "ctranslate2-int8", lambda draft: convert(weights.parent, draft))
    )
    measures = {
        "latency": lambda: latency(conversations, converted),
        "bulk": lambda: bulk(conversations, converted),
        "start": lambda: start(conversations, weights.parent),
    }
    rows = [
        (name, f"{ours * 1e3:,.0f}", f"{peer * 1e3:,.0f}", f"{peer / ours:.2f}x")
        for measure in only or measures
        for name, ours, peer in measures[measure]()
    ]
    note = f"{THREADS} threads, {BEAMS} beams, exactly {NEW_TOKENS} new tokens."
    note += f" Reading each step's weights, and nothing else, takes {floor(checkpoint) * 1e3:.0f} ms."
    show(Table("Replies", ("Measure", "Ours, ms", "Peer, ms", "Ratio"), rows, note))


def floor(checkpoint):
    """Every step reads the decoder's and the shortlist's weights, so memory bandwidth bounds a reply."""
    folder = export_folder(checkpoint.digest())
    size = sum((folder / f"{graph}.onnx.data").stat().st_size for graph in ("decoder", "shortlist"))
    shares = [np.ones(size // 4 // THREADS, np.float32) for _ in range(THREADS)]

    def timed(pool):
        started = time.perf_counter()
        list(pool.map(lambda share: [share.max() for _ in range(NEW_TOKENS)], shares))
        return time.perf_counter() - started

    with ThreadPoolExecutor(THREADS) as pool:
        return statistics.median(timed(pool) for _ in range(9))


def workload(dialogues, count):
    """Distinct conversations that the model reads whole."""
    engine = Engine()
    engine.load()
    pool = list(dict.fromkeys(pair.turns[-4:] for pair in read_pairs(dialogues)))
    draw = random.Random(0)
    if len(pool) < 2 * count:  # a small file's turns are shuffled into more
        turns = [turns[-1] for turns in pool]
        pool += [tuple(draw.sample(turns, draw.randint(2, 4))) for _ in range(2 * count)]
    draw.shuffle(pool)
    whole = [turns for turns in pool if engine.reading(turns) == Reading(len(turns))]
    return whole[:count]


def convert(backbone, target):
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(str(backbone)).convert(str(target), quantization="int8")
    shutil.copyfile(backbone / "tokenizer.json", target / "tokenizer.json")


@contextmanager
def contender(name, **options):
    command = [sys.executable, "-m", "benchmarks.replies.contenders", name, json.dumps(options)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def timed(task, argument):
            time.sleep(SETTLE_SECONDS)
            print(json.dumps([task, argument]), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield timed


def latency(conversations, converted):
    say("One reply and five, taking turns…")
    with ExitStack() as stack:
        bare, guarded, peer, narrow_peer = sides = [
            stack.enter_context(contender("ours", guard=False)),
            stack.enter_context(contender("ours", guard=True)),
            stack.enter_context(contender("ctranslate2", folder=converted, intra=THREADS)),
            stack.enter_context(contender("ctranslate2", folder=converted, intra=1)),
        ]
        for task, label, first in (("one", "One reply", 0), ("five", "Five variants", ROUNDS + 1)):
            _, *rounds = (
                [side(task, turns) for side in sides] for turns in conversations[first:][: ROUNDS + 1]
            )
            median = dict(zip(sides, map(statistics.median, zip(*rounds, strict=True)), strict=True))
            yield label, median[bare], median[peer]
            yield "  with the guard", median[guarded], median[peer]
            yield "  against the peer on one thread", median[bare], median[narrow_peer]


def bulk(conversations, converted):
    def peer(setup, sample):
        with contender("ctranslate2", folder=converted, **setup) as timed:
            timed("one", sample[0])
            return timed("many", sample)

    say("Finding the peer's best batch size and threads…")
    threads = ({"intra": THREADS}, {"intra": 1, "inter": THREADS})
    setups = [{**how, "batch": size} for how in threads for size in BATCH_SIZES]
    best = min(setups, key=lambda setup: peer(setup, conversations[: 64 * THREADS]))
    say(f"{len(conversations):,} posts, against {best}…")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "posts.jsonl"
        file.write_text("\n".join(json.dumps({"turns": turns}) for turns in conversations), encoding="utf-8")

        def ours(*options):
            started = time.perf_counter()
            lines = subprocess.check_output([*REPLY, "--input", file, "--json", *options]).splitlines()
            seconds = time.perf_counter() - started
            guarded = sum(Reply.from_json(line).guarded for line in lines)
            say(f"{len(lines):,} replies, {guarded} of them guarded.")
            return seconds

        bare, theirs, guarded = ours("--no-guard"), peer(best, conversations), ours()
    yield f"{len(conversations):,} posts", bare, theirs
    yield "  with the guard", guarded, theirs


def start(conversations, backbone):
    def first_reply(command):
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            if not process.stdout.readline():
                raise click.ClickException(f"{command} gave no reply.")
            return time.perf_counter() - started

    say("Starts, taking turns…")
    plain = [sys.executable, Path(__file__).with_name("plain_transformers.py"), backbone]
    rounds = [
        [first_reply([*side, turns[-1]]) for side in (REPLY, plain)] for turns in conversations[:STARTS]
    ]
    yield "Warm start, with the guard", *map(statistics.median, zip(*rounds, strict=True))


main()

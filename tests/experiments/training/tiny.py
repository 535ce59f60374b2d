"""Real BART and T5 at a toy size, randomly initialised, and a task whose answers are only in the graph."""

import json
import random
from itertools import product
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoModelForSeq2SeqLM, BartConfig, T5Config

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.experiments.data.prepare import prepare
from sabart_chat.experiments.training.origin import Origin
from sabart_chat.knowledge.base import KnowledgeBase

EXAMPLES = Path(__file__).parents[3] / "examples" / "dialogues.jsonl"
COLOURS = ("red", "blue", "green", "yellow", "black", "white")


def save_backbone(folder, family="bart", dropout=0.1):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    trainer = trainers.BpeTrainer(
        vocab_size=500,
        special_tokens=["<s>", "<pad>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    text = [
        turn
        for line in EXAMPLES.read_text(encoding="utf-8").splitlines()
        for turn in json.loads(line)["turns"]
    ]
    tokenizer.train_from_iterator(text + [f"Describe the {colour}" for colour in COLOURS] * 50, trainer)
    template = "<s> $A </s>" if family == "bart" else "$A </s>"
    tokenizer.post_processor = processors.TemplateProcessing(
        template, special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    shared = {"vocab_size": tokenizer.get_vocab_size(), "d_model": 32, "pad_token_id": 1, "eos_token_id": 2}
    if family == "bart":
        sizes = {f"{side}_{name}": size for side in ("encoder", "decoder")
                 for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 64))}  # fmt: skip
        config = BartConfig(**shared, **sizes, dropout=dropout, max_position_embeddings=256, init_std=0.1)
    else:
        config = T5Config(
            **shared,
            num_layers=1,
            num_heads=2,
            d_kv=16,
            d_ff=64,
            dropout_rate=dropout,
            decoder_start_token_id=1,
        )
    torch.manual_seed(0)
    AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_colour_task(folder):
    """Made-up things, each with a colour at random. Returns those left out of training."""
    draw = random.Random(0)
    things = ["".join(letters) for letters in product("bdgkpz", "aiou", "lmnr", "aiou", "x")]
    draw.shuffle(things)
    colours = {thing: COLOURS[place % len(COLOURS)] for place, thing in enumerate(things)}
    facts = (f"{thing}\tHasProperty\t{colour}\n{thing}\tIsA\ttoy\n" for thing, colour in colours.items())
    (folder / "colours.tsv").write_text("".join(facts), encoding="utf-8")
    pairs = (f"Describe the {thing}.\tIt is {colours[thing]}.\n" for thing in things[36:])
    (folder / "task.tsv").write_text("".join(pairs), encoding="utf-8")
    return {thing: colours[thing] for thing in things[:36]}


def prepared(data, backbone):
    return prepare(data, Origin.of_base(str(backbone)).tokens(), KnowledgeBase.open())


def weights_of(checkpoint):
    files = Checkpoint.open(checkpoint).files
    return {
        name: each
        for file in files
        if file.suffix == ".safetensors"
        for name, each in load_file(file).items()
    }

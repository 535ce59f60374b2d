"""The script that someone would write to get one reply from BART: `plain_transformers.py FOLDER POST`."""

import sys

from transformers import AutoTokenizer, BartForConditionalGeneration

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = BartForConditionalGeneration.from_pretrained(sys.argv[1])
ids = model.generate(
    **tokenizer(sys.argv[2], return_tensors="pt"),
    num_beams=4,
    no_repeat_ngram_size=3,
    min_new_tokens=20,
    max_new_tokens=20,
)
print(tokenizer.decode(ids[0], skip_special_tokens=True), flush=True)

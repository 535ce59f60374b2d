"""Replies against CTranslate2 and transformers, side by side: `python -m benchmarks.replies [DIALOGUES]`."""

"""Keeps the model from answering people in danger, and from being cruel. See docs/guard.md."""

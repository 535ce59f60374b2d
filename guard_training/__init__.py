"""Fits and measures the guard's probe. See docs/guard.md."""

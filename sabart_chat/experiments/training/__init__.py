"""Fits checkpoints. Start at `trainer.train`."""

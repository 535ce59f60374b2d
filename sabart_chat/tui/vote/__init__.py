"""Voting in the terminal. It loads no model, and is told no system's name."""

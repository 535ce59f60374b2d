"""Voting in a browser: one page, served to each annotator or saved as their packet."""

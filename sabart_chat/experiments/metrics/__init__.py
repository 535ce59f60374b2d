"""Corpus metrics. Each counts once, by conversation, and scores any sum of those counts.

That split is what makes intervals and tests fast: a resample is a weighted sum of rows.
`catalogue.py` lists the metrics and is the one place to add another.
"""

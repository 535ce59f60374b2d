"""Pairwise evaluation by people: design, votes and statistics. It is handed replies."""

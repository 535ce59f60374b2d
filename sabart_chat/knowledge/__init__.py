"""From a post to its subgraphs: mentions, the SQLite index and its importers."""

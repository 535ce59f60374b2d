"""Search and its constraints, written once over two backends."""

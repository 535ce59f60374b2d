"""Chat sessions, stored in SQLite."""

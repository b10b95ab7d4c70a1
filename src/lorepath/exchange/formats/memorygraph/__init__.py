"""MemoryGraph's files: its SQLite database and its JSON export."""

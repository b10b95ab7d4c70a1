"""Semantic search with embeddings. Requires the `semantic` extra."""

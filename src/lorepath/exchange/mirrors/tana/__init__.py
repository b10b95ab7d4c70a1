"""Tana workspace exports: their docs, the graph in them, and mirroring it."""

"""Tana workspace exports: their docs, the graph in them, and keeping a store in step with it."""

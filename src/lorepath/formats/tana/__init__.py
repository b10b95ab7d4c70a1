"""Tana workspace exports: their docs, the graph in them, and keeping a store up to date with it."""

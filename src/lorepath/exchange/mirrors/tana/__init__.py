"""Parsing Tana workspace exports and mirroring their graph."""

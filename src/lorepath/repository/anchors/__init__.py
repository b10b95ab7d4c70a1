"""Anchors: the files and code names that a memory mentions, and whether they still exist."""

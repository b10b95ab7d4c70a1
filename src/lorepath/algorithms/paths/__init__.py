"""Paths between two memories: the shortest, all of them, or the cheapest."""

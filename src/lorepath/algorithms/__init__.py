"""Questions about links: traversal, paths, cycles, and the order of work."""

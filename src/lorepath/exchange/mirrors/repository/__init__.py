"""The mirror of what a repository knows: its decision records, its docs and its README."""
